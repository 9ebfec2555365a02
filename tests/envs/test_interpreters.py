import sys
from types import SimpleNamespace

import pytest

from fwbench.envs import find_python, interpreters, load_matrix
from fwbench.errors import UserError


def script(path, body):
    path.parent.mkdir(parents=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_the_running_python_is_found_by_version_path_and_virtualenv(python):
    requests = ["{}.{}".format(*sys.version_info), sys.executable, sys.prefix]
    assert [find_python(each) for each in requests] == [python] * 3


def test_a_dead_shim_gives_way_to_the_newest_of_pyenvs_versions(python, tmp_path, monkeypatch):
    minor = "{}.{}".format(*sys.version_info)
    shim = script(tmp_path / "shims" / f"python{minor}", "exit 127")
    for patch in (9, 10):
        folder = tmp_path / "versions" / f"{minor}.{patch}"
        script(folder / "bin" / f"python{minor}", f': > "{folder}/asked"; exec "{python}" "$@"')
    monkeypatch.setenv("PATH", str(shim.parent))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    monkeypatch.setattr(interpreters, "sys", SimpleNamespace(executable="another", version_info=(3, 99, 0)))
    assert find_python(minor) == python
    assert [each.parent.name for each in tmp_path.glob("versions/*/asked")] == [f"{minor}.10"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("3.98", "is not installed"),
        ("3.9", "needs Python 3.11 or later"),
        ("no/such/python", "not a working Python"),
        (__file__, "not a working Python"),
    ],
)
def test_an_unusable_python_is_refused(asked, message):
    with pytest.raises(UserError, match=message):
        find_python(asked)


def test_a_framework_that_does_not_support_the_running_python_gets_an_installed_one_that_it_does(monkeypatch):
    crewai, installed = load_matrix().framework("crewai"), {None: "3.14", "3.14": "3.14", "3.12": "3.12"}

    def find(request):
        if request not in installed:
            raise UserError("not installed")
        return installed[request]

    monkeypatch.setattr(interpreters, "_find", find)
    monkeypatch.setattr(interpreters, "minor_version", str)
    assert (find_python(None, crewai), find_python(None, load_matrix().framework("langgraph"))) == (
        "3.12",
        "3.14",
    )
    with pytest.raises(UserError, match=r"CrewAI does not support Python 3\.14\n.*--python 3\.13"):
        find_python("3.14", crewai)
    del installed["3.12"]
    with pytest.raises(UserError, match="does not support"):
        find_python(None, crewai)
