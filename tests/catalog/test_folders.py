import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from fwbench.catalog import folders
from fwbench.errors import UserError


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found(folder):
    return [str(path.relative_to(folder)) for path in folders.toml_files(folder)]


@contextmanager
def without_privilege():
    """Root can read a folder whatever its mode."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_linked_suites_and_apps_are_followed(tmp_path):
    make(tmp_path, "mine/own/a.toml", "shared/suite/b.toml", "shared/programs/c.toml")
    (tmp_path / "mine/linked").symlink_to("../shared/suite")
    (tmp_path / "mine/apps").symlink_to("../shared/programs")
    assert found(tmp_path / "mine") == ["apps/c.toml", "linked/b.toml", "own/a.toml"]


def test_a_folder_is_read_once_and_under_its_own_name(tmp_path):
    make(tmp_path, "mine/v2/a.toml", "pyproject.toml")
    for link, target in {"latest": "v2", "v2/again": "..", "v2/here": ".", "up": ".."}.items():
        (tmp_path / "mine" / link).symlink_to(target)
    assert found(tmp_path / "mine") == ["v2/a.toml"]


@pytest.mark.parametrize("target", ["gone", "suite"], ids=["dangling", "to itself"])
def test_a_link_that_leads_nowhere_is_refused(tmp_path, target):
    make(tmp_path, "own/a.toml")
    (tmp_path / "suite").symlink_to(target)
    with pytest.raises(UserError, match=r"(?s)suite: cannot read.*mend the link"):
        found(tmp_path)


@pytest.mark.parametrize("mode", [0o000, 0o444, 0o111], ids=oct)
def test_an_unreadable_suite_is_refused_unless_it_is_hidden(mode):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        make(root, "own/a.toml", "locked/b.toml")
        for folder, its_mode in {".": 0o755, "own": 0o755, "locked": mode}.items():
            (root / folder).chmod(its_mode)
        with (
            without_privilege(),
            pytest.raises(UserError, match=r"locked\S*: cannot read: Permission denied"),
        ):
            found(root)
        (root / "locked").rename(root / ".locked")
        with without_privilege():
            assert found(root) == ["own/a.toml"]


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 10)
    make(tmp_path, *(f"s{number}.toml" for number in range(11)))
    with pytest.raises(UserError, match="more than the limit of 10 files"):
        found(tmp_path)
