"""Which of a project's files, or its virtualenv, an audit answers for."""

import json
import sys
import venv
from pathlib import Path

import pytest

UV = Path(__file__).with_name("uv-lock.toml").read_text()


@pytest.fixture(autouse=True)
def _crewai(history):
    history("1.9.0 1.9.1", denied_call="fp")


def install(folder, name, version):
    info = folder / f".venv/lib/python3.12/site-packages/{name}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")


def test_a_range_is_answered_for_what_is_installed_if_it_allows_that(audit, tmp_path):
    install(tmp_path, "crewai", "1.9.0")
    assert "crewai 1.9.0, installed in .venv for `crewai>=1`" in audit("crewai>=1").prose
    assert "crewai 1.9.1, the newest" in audit("crewai>1.9.0").prose


def test_without_an_argument_the_most_exact_source_answers(fwbench, store, tmp_path):
    def place():
        (found,) = json.loads(fwbench("audit", "--store", store, "--json").out)["frameworks"]
        return found["place"]

    (tmp_path / "pyproject.toml").write_text('[project]\ndependencies = ["crewai>=1"]')
    assert place() == "pyproject.toml"
    (tmp_path / "requirements.txt").write_text("crewai==1.9.1")
    assert place() == "requirements.txt: line 1"
    install(tmp_path, "crewai", "1.9.0")
    assert place() == ".venv"
    (tmp_path / "uv.lock").write_text(UV)
    assert place() == "uv.lock"


@pytest.mark.parametrize("name", ["dev-requirements.txt", "requirements.in", "requirements.lock"])
def test_requirements_are_found_under_their_other_usual_names(fwbench, store, tmp_path, name):
    (tmp_path / name).write_text("crewai==1.9.0")
    assert fwbench("audit", "--store", store, "--json").releases == ["1.9.0"]


@pytest.mark.parametrize(
    ("first", "second", "release", "noted"),
    [
        (">=1", "<1.9.1", "1.9.0", False),
        (">1.9.0", "<1.9.1", "1.9.1", True),
        ("==1.9.0", ">=1", "1.9.0", False),
        ("==1.9.0", "==1.9", "1.9.0", False),
        ("==1.9.0", "==1.9.1", "1.9.0", True),
    ],
)
def test_a_second_file_narrows_a_range_or_is_said_to_disagree(
    fwbench, store, tmp_path, first, second, release, noted
):
    (tmp_path / "pyproject.toml").write_text(f'[project]\ndependencies = ["crewai{first}"]')
    (tmp_path / "requirements.txt").write_text(f"crewai{second}")
    done = fwbench("audit", "--store", store, "--json")
    told = f"requirements.txt: line 1: `crewai{second}` was not audited. It disagrees with pyproject.toml"
    assert done.releases == [release]
    assert [each["reason"] for each in json.loads(done.out)["not_audited"]] == [told] * noted


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("requirements-prod.txt", "crewai==1.9.1", 0),
        ("requirements-prod.txt", "crewai==1.9.0", 3),
        ("setup.py", 'setup(install_requires=["crewai", "rich"])', 0),
        ("setup.py", 'setup(install_requires=["LangGraph>=1"])', 3),
        ("environment.yml", "dependencies:\n  - pip:\n    - google_adk==2.0.0", 3),
    ],
)
def test_a_release_that_was_left_out_is_no_all_clear(fwbench, store, tmp_path, name, text, status):
    (tmp_path / "requirements.txt").write_text("crewai==1.9.1")
    (tmp_path / name).write_text(text)
    done = fwbench("audit", "--store", store)
    assert (done.status, name in done.out) == (status, bool(status))


def test_a_virtualenv_that_lags_behind_the_lock_is_named(fwbench, store, tmp_path):
    (tmp_path / "uv.lock").write_text(UV)
    install(tmp_path, "crewai", "1.8.0")
    told = ".venv: `crewai==1.8.0` was not audited. It disagrees with uv.lock."
    assert told in fwbench("audit", "--store", store).out


def test_a_framework_that_the_lock_lacks_is_not_dropped(fwbench, history, store, tmp_path):
    history("1.0.0", "langgraph")
    (tmp_path / "uv.lock").write_text(UV)
    (tmp_path / "requirements-dev.txt").write_text("langgraph")
    assert fwbench("audit", "--store", store, "--json").releases == ["1.0.0", "1.9.0"]


def test_the_only_project_below_a_folder_is_audited_and_several_are_pointed_to(fwbench, store, tmp_path):
    assert "no lock, `.venv`" in fwbench("audit", "--store", store).out
    for name, status, told in (("api", 1, "(api/uv.lock)"), ("jobs", 3, "as in `fwbench audit api`")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "uv.lock").write_text(UV)
        done = fwbench("audit", "--store", store)
        assert done.status == status and told in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["r.txt", "--interpreter", sys.executable], "either a path or `--interpreter`"),
        (["gone.txt"], "cannot read"),
        (["r.txt", "--store", "gone"], "gone: not a folder"),
        (["r.txt", "--threat", "modle"], "did you mean `model`?"),
        (["--interpreter", "r.txt"], "not a Python interpreter"),
        (["--interpreter", "true"], "not a working Python"),
    ],
)
def test_bad_usage_is_refused(fwbench, tmp_path, arguments, message):
    (tmp_path / "r.txt").write_text("crewai==1.9.0")
    done = fwbench("audit", *arguments)
    assert done.status == 2
    assert message in done.err


def test_an_interpreter_is_audited_by_what_it_has_installed(fwbench, store, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    arguments = "audit", "--interpreter", "env", "--store", store
    assert "no framework was found" in fwbench(*arguments).out

    info = next(tmp_path.glob("env/lib/*/site-packages")) / "CrewAI-1.9.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: CrewAI\nVersion: 1.9.0\n")
    assert fwbench(*arguments, "--json").releases == ["1.9.0"]

    (info / "direct_url.json").write_text('{"url": "file:///src", "dir_info": {"editable": true}}')
    assert fwbench(*arguments).status == 3
