"""The real noxfile, around a stand-in `fwbench` command that installs without an index."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from fwbench.envs import load_matrix, select

PYPROJECT = """\
[project]
name = "stand-in"
version = "1"
dependencies = ["friend"]
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""

BACKEND = """\
import os, zipfile

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    name, info = "stand_in-1-py3-none-any.whl", "stand_in-1.dist-info"
    with zipfile.ZipFile(os.path.join(wheel_directory, name), "w") as wheel:
        wheel.writestr("stand_in.py", "from sys import *\\ndef main(): print(*argv[1:]); return '-x' in argv")
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: stand-in\\nVersion: 1\\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\\nfwbench = stand_in:main\\n")
        wheel.writestr(f"{info}/RECORD", "")
    return name
"""


@pytest.fixture
def nox(project, server):
    (project / "pyproject.toml").write_text(PYPROJECT)
    (project / "backend.py").write_text(BACKEND)
    return lambda *arguments: subprocess.run(
        [sys.executable, "-m", "nox", *arguments], cwd=project, capture_output=True, text=True
    )


def test_each_pinned_environment_is_a_session_with_its_tags(nox):
    sessions = json.loads(nox("--list", "--json", "--tags", "all").stdout)
    specs = select(load_matrix(), tags=["all"])
    assert {each["name"]: tuple(each["tags"]) for each in sessions} == {spec.id: spec.tags for spec in specs}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_users_index_is_found_with_nothing_installed(project, tmp_path, encoding):
    (tmp_path / "pip.conf").write_text("[global]\r\nindex-url = file:///café\r\n", encoding)
    (tmp_path / "uv.toml").write_text("offline = true\r\n", encoding)
    code = "import runpy; print(runpy.run_path('fwbench/envs/index_config.py')['index_variables']())"
    settings = {"PIP_CONFIG_FILE": tmp_path / "pip.conf", "UV_CONFIG_FILE": tmp_path / "uv.toml"}
    command = [sys.executable, "-S", "-Xutf8", "-c", code]
    said = subprocess.check_output(command, cwd=project / "src", env=settings, encoding="utf-8")
    assert said == "{'UV_DEFAULT_INDEX': 'file:///café'}\n"


def test_nox_alone_runs_the_checks_and_not_the_bench(nox):
    selected = [line.split()[1] for line in nox("--list").stdout.splitlines() if line.startswith("* ")]
    assert selected == ["lint", "typecheck", "tests"]


def test_sessions_share_one_harness_until_pyproject_changes(nox, project):
    first = nox("-s", "bench", "--", "--tag", "all")
    assert (first.stdout, "pip install" in first.stderr) == ("run --tag all\n", True)
    second = nox("-s", "crewai-1.9.0", "--", "--check")
    assert second.stdout == "run --env crewai-1.9.0 --out reports/shards/crewai-1.9.0 --check\n"
    assert "pip install" not in second.stderr
    (project / "pyproject.toml").write_text(PYPROJECT + "# edited\n")
    assert "pip install" in nox("-s", "bench").stderr


def test_the_reference_tag_runs_the_reference_configuration_alone(nox):
    expected = [
        f"run --env {spec.id} --config reference --out reports/shards/{spec.id}"
        for spec in select(load_matrix(), tags=["reference"])
    ]
    assert (len(expected), nox("-t", "reference").stdout.splitlines()) == (4, expected)


def test_a_forced_python_is_the_one_that_is_measured_on(nox):
    assert nox("-s", "agentl-0.1.0", "sweep", "--force-python", "3.12").stdout.splitlines() == [
        "run --env agentl-0.1.0 --out reports/shards/agentl-0.1.0 --python 3.12",
        "run --sweep --out reports/sweep --python 3.12",
    ]


def test_the_checks_do_not_fall_back_from_a_forced_python_that_is_missing(nox):
    done = nox("-s", "typecheck", "--force-python", "3.99")
    assert done.returncode == 1
    assert "No interpreter found for Python 3.99" in done.stdout + done.stderr


def test_every_session_of_format_1_is_still_there(nox):
    old = select(load_matrix(Path(__file__).with_name("matrix_format_1.toml")), tags=["all"])
    pinned = {spec.target for spec in select(load_matrix(), tags=["all"])}
    old = [spec for spec in old if spec.target in pinned]  # a newest pin moves on
    names = {line.split()[1] for line in nox("--list").stdout.splitlines() if line[:2] in ("* ", "- ")}
    assert names >= {"bench", "report", "lint", "typecheck", "tests", "perf", *(spec.id for spec in old)}


def test_the_commands_failure_fails_the_session(nox):
    done = nox("-s", "bench", "--", "-x")
    assert (done.stdout, done.returncode) == ("run -x\n", 1)


def test_report_merges_the_shards_of_todays_environments(nox, project):
    assert "no report in reports/shards" in nox("-s", "report").stderr
    for name in ("crewai-1.9.0", "crewai-0.0.1"):
        (project / "reports" / "shards" / name).mkdir(parents=True)
        (project / "reports" / "shards" / name / "report.json").touch()
    assert (
        nox("-s", "report").stdout == "merge --out reports/latest reports/shards/crewai-1.9.0/report.json\n"
    )
