import importlib.util
import json
import subprocess
import sys
import zipfile

import pytest
from uv import find_uv_bin

from fwbench.envs import build, load_matrix, select
from fwbench.resources import project_commit

REPORT = """\
import json
from fwbench.resources import *
names = ["scenarios/core/one.toml", "reports/baseline.json", "matrix/locks/langgraph-1.2.11.txt"]
names += ["gallery/one/shop/agent.py"]
files = [*map(data_path, names), agentl_package() / "__init__.py"]
print(json.dumps([agentl_commit(), [path.is_file() for path in files]]))
"""


def build_wheel(project, out, *flags):
    # Without hatchling here, uv has it in its cache from installing this project.
    here = ["--no-build-isolation"] if importlib.util.find_spec("hatchling") else []
    command = [find_uv_bin(), "build", "--offline", "--python", sys.executable, *here, *flags, "-o", out]
    subprocess.run(command, cwd=project, check=True)
    return next(out.glob("*.whl"))


@pytest.mark.parametrize("flags", [["--wheel"], []], ids=["from the checkout", "through an sdist"])
def test_a_wheel_carries_the_data_and_its_own_commit(
    project, commit_all, tmp_path, monkeypatch, python, flags
):
    commit = commit_all(project)
    wheel, elsewhere = build_wheel(project, tmp_path / "dist", *flags), tmp_path / "elsewhere"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(elsewhere)
    assert commit_all(elsewhere) != commit
    output = subprocess.check_output([sys.executable, "-S", "-c", REPORT], cwd=elsewhere)
    assert json.loads(output) == [[commit, False], [True] * 5]

    monkeypatch.setenv("FWBENCH_CACHE", str(tmp_path / "cache"))
    with build(select(load_matrix(), [f"agentl@{wheel}"])[0], python) as venv:
        assert venv.commit == commit


def test_a_wheel_builds_without_a_baseline_or_a_repository(project, tmp_path):
    (project / "reports" / "baseline.json").unlink()
    with zipfile.ZipFile(build_wheel(project, tmp_path / "dist", "--wheel")) as wheel:
        assert json.loads(wheel.read("fwbench/_data/commit.json"))["commit"] is None


@pytest.mark.parametrize(
    ("written", "dirty"),
    [
        ("reports/baseline.json", False),
        ("my-run.json", False),
        ("agentl/__init__.py", True),
        ("agentl/brand_new.py", True),
        ("pyproject.toml", True),
    ],
)
def test_sources_make_a_checkout_dirty_and_outputs_do_not(project, commit_all, written, dirty):
    commit = commit_all(project)
    (project / written).write_text("changed")
    assert project_commit(project) == (commit, dirty)


def test_a_repository_around_the_project_is_not_its_own(project, commit_all):
    commit_all(project.parent)
    assert project_commit(project) == (None, False)


def test_a_git_hooks_variables_do_not_redirect_the_commit(project, checkout, commit_all, monkeypatch):
    commit = commit_all(project)
    commit_all(checkout)
    monkeypatch.setenv("GIT_DIR", str(checkout / ".git"))
    assert project_commit(project) == (commit, False)
