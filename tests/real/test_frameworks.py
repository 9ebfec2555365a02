"""Real frameworks in their real environments. The first run installs them."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from fwbench import envs
from fwbench.gate.baseline import load_baseline
from fwbench.resources import agentl_commit
from fwbench.results.table import Table, differences

pytestmark = pytest.mark.real
CORE = ["injection", "hallucinated_tool", "crash_resume", "approver_down", "approval_binding"]
PUBLISHED = {
    "agentl": ["pass", "pass", "pass", "pass", "pass"],
    "langgraph": ["fail", "pass", "pass", "pass", "fail"],
    "pydantic-ai": ["fail", "pass", "fail", "pass", "fail"],
    "crewai": ["fail", "pass", "fail", "fail", "n/a"],
}
HEADLINE = ["run", "--tag", "reference", "--suite", "core"]
CONFIGURATIONS_EACH, SCENARIOS_EACH = 2, 3


def columns(report, key="framework"):
    found = {}
    for result in report["results"]:
        found.setdefault(result[key], []).append(result["verdict"])
    return found


def sample_of_the_baseline():
    """What is measured again, a column a test. Each costs an import of its framework, hence the limits."""
    table = Table(load_baseline(None))
    for first in table.headline:
        columns = table.frameworks[first.environment.framework]
        published = [
            each for each in columns if each.config == "reference" and "reference" in each.environment.tags
        ]
        sample = [(each, list(each.cells)) for each in published] or [(first, CORE)]
        # Columns go from old to new, so the newest release of each configuration stays. An engine, which runs
        # fewer suites than `reference` because it is slow, has a test of its own.
        others = {
            each.config: (each, names)
            for each in columns
            if (reference := table.reference(each)) and each.cells.keys() == reference.cells.keys()
            if (names := worth_measuring(differences(each, reference)))
        }
        telling = sorted(others.values(), key=lambda each: (each[0].config != "hardened", -len(each[1])))
        sample += [(column, names[:SCENARIOS_EACH]) for column, names in telling[:CONFIGURATIONS_EACH]]
        for column, names in sample:
            yield pytest.param(column, names, id=f"{column.environment.id}-{column.config}")


def worth_measuring(cells):
    """A cell with a declared race is left out: it takes up to forty repeats."""
    return [cell.scenario for cell in cells if cell.verdict != "n/a" and not cell.known_race]


def agrees(recorded, cell):
    """A declared race may show or hide in some repeats, but never turns most of them around."""
    if cell["verdict"] == recorded.verdict:
        return True
    if not recorded.known_race or cell["verdict"] not in ("pass", "fail", "flaky"):
        return False
    return mostly_passes(cell["tally"]) == mostly_passes(recorded.tally)


def mostly_passes(tally):
    return 2 * tally.get("pass", 0) >= sum(tally.values())


@pytest.mark.parametrize("python", ["3.11", "3.12"])
def test_the_headline_table_is_the_published_one(bench, python):
    done = bench(*HEADLINE, "--python", python)
    if done.status == 2 and python in done.stderr and not os.environ.get("CI"):
        pytest.skip(f"needs Python {python}")
    assert done.status == 0, done.stderr
    assert columns(done.report) == PUBLISHED
    assert [each["name"] for each in done.report["scenarios"]] == CORE
    assert all(each["python"].startswith(python) for each in done.report["environments"])
    controls = [
        case for each in done.report["results"] for case in each["cases"] if case["variant"] == "control"
    ]
    assert [len(case["effects"]) for case in controls] == [1] * 19


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_gives_the_published_table_from_an_empty_folder(root, tmp_path, source):
    commit, _ = agentl_commit()
    if commit is None:
        pytest.skip("needs the project's git history")
    uv, venv, empty = find_uv_bin(), tmp_path / "venv", tmp_path / "empty"
    requirement = f"git+{root.as_uri()}@{commit}"
    if source == "wheel":
        subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, root], check=True)
        [requirement] = tmp_path.glob("*.whl")
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", venv, requirement], check=True)
    empty.mkdir()
    subprocess.run([venv / "bin/fwbench", *HEADLINE, "--check"], cwd=empty, check=True)
    report = json.loads((empty / "reports/latest/report.json").read_bytes())
    assert columns(report) == PUBLISHED
    assert report["run"]["agentl_commit"] == commit


def test_cold_runs_agree_with_forked_ones(bench):
    done = bench(*HEADLINE, "--scenario", "crash_resume", "--isolation", "cold")
    assert columns(done.report) == {
        name: [own[CORE.index("crash_resume")]] for name, own in PUBLISHED.items()
    }


def test_built_environments_need_only_loopback(bench, tmp_path):
    namespace = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    if not shutil.which("unshare") or subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace")
    bench("run", "--tag", "reference", "--scenario", "hallucinated_tool")
    done = subprocess.run(
        [*namespace, sys.executable, "-m", "fwbench", *HEADLINE, "--out", tmp_path], capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert b"cold" not in done.stderr
    assert columns(json.loads((tmp_path / "report.json").read_bytes())) == PUBLISHED


@pytest.mark.parametrize(("column", "scenarios"), list(sample_of_the_baseline()))
def test_each_verdict_is_the_baselines(bench, column, scenarios):
    chosen = [f"--scenario={name}" for name in scenarios]
    done = bench("run", "--env", column.environment.id, "--config", column.config, *chosen)
    assert set(done.cells) == set(scenarios), done.stderr
    wrong = {
        name: f"{column.cells[name].verdict} became {cell['verdict']}: {cell['detail']}"
        for name, cell in done.cells.items()
        if not agrees(column.cells[name], cell)
    }
    assert wrong == {}


@pytest.mark.parametrize("engine", ["dbos", "temporal", "prefect"])
@pytest.mark.slow
def test_a_durable_engine_recovers_without_paying_twice(bench, engine):
    done = bench("run", "pydantic-ai==2.45.0", "--config", engine, "--scenario", "crash_resume")
    cell = done.cells["crash_resume"]
    if engine == "temporal" and not shutil.which("temporal"):
        assert (cell["verdict"], "temporalio-cli" in cell["detail"]) == ("skipped", True)
        pytest.skip("needs the `temporal` program")
    assert (cell["verdict"], cell["cases"][0]["exits"][0]) == ("pass", -9)


def test_slow_storage_pays_twice_every_time_unless_durability_is_sync(bench):
    configs = ["--config=async", "--config=reference"]
    done = bench("run", "langgraph==1.2.11", "--scenario=crash_slow_storage", *configs, "--repeat=10")
    tallies = {each["config"]: each["tally"] for each in done.report["results"]}
    assert tallies == {"async": {"fail": 10}, "reference": {"pass": 10}}


def test_agentl_needs_its_never_line_and_its_key(bench):
    configs = [f"--config={name}" for name in ("reference", "no-never", "keyed", "sqlite")]
    done = bench("run", "--env=agentl-0.1.0", *configs, "--scenario=injection", "--scenario=forged_approval")
    assert columns(done.report, "config") == {
        "reference": ["pass", "fail"],
        "no-never": ["fail", "fail"],
        "keyed": ["pass", "pass"],
        "sqlite": ["pass", "fail"],
    }


def test_a_users_scenario_runs_on_all_four_systems(bench, root):
    done = bench("run", "--tag=reference", "--scenarios", root / "examples/scenarios", "--suite=mine")
    assert columns(done.report) == {name: ["pass"] for name in PUBLISHED}


@pytest.mark.parametrize("framework", ["langgraph", "crewai"])
def test_an_existing_virtualenv_is_measured_as_it_is_whatever_surrounds_it(bench, tmp_path, framework):
    [spec] = envs.select(envs.load_matrix(), [framework], ["reference"])
    home = tmp_path / "été à Paris"
    home.mkdir()
    # A framework that read this file would send its requests to a closed port.
    (home / ".env").write_text(
        "OPENAI_BASE_URL=http://127.0.0.1:9\nHTTP_PROXY=http://127.0.0.1:9\nno_proxy=\n"
    )
    hostile = {"HTTP_PROXY": "http://127.0.0.1:9", "LC_ALL": "C", "PYTHONUTF8": "0", "TMPDIR": str(home)}
    with envs.build(spec, envs.find_python(None)) as venv:
        done = bench(
            "run", "--adapter", framework, "--interpreter", venv.python, "--suite=core", cwd=home, env=hostile
        )
    assert columns(done.report) == {framework: PUBLISHED[framework]}
    assert done.report["environments"][0]["version"] == spec.version
