"""`--sweep`, `--vary`, companions and `--adapter` in the commands that measure releases."""

import json
from pathlib import Path

import pytest

from fwbench import envs, runner
from fwbench.envs import placement
from fwbench.results import store
from fwbench.results.table import Table
from tests.report.samples import cell, report, save

ONE = "--scenario denied_call"
RANGE = f"--from 1.8.1 --to 1.10 {ONE}"


@pytest.fixture
def extras(monkeypatch):
    """CrewAI's `validator` needs more packages, from 1.9.0 on."""
    monkeypatch.setattr(placement, "sharing", lambda _, version: [] if version == "1.8.1" else ["validator"])


def configs_by_version(folder):
    found = {}
    for each in store.load(Path(folder)).results:
        found.setdefault(each.version, set()).add(each.config)
    return found


@pytest.mark.parametrize(
    "command", [f"diff crewai==1.8.1 crewai==1.9.0 {ONE}", f"scan crewai {RANGE} --check"]
)
def test_a_sweep_gives_every_release_the_same_list_and_matches_cells_across_environments(
    fwbench, stand, extras, command
):
    stand.verdicts = {"1.9.0 validator": "fail"}
    status, out, _ = fwbench(f"{command} --sweep --out o")
    first, *others = configs_by_version("o").values()
    assert len(first) > 2
    assert others == [first] * len(others)
    assert "crewai-1.9.0-extras" in {each.id for each in store.load(Path("o")).environments}
    assert (status, "issing" in out) == (1, False)


def test_run_sweeps(fwbench, stand):
    assert fwbench(f"run crewai==1.9.0 {ONE} --sweep")[0] == 0
    swept = envs.sweep(envs.load_matrix().framework("crewai"), ["1.9.0"])
    assert configs_by_version("reports/latest") == {"1.9.0": set(swept)}


def test_a_swept_bisection_narrows_only_the_configurations_that_changed(fwbench, stand, extras):
    stand.verdicts = {"1.8.1 validator": "fail", "1.9.0 validator": "fail"}
    status, out, _ = fwbench(f"bisect crewai {RANGE} --sweep --json")
    changes = json.loads(out)["changes"]
    assert (status, {(each["before"], each["after"]) for each in changes}) == (0, {("1.9.0", "1.9.1")})
    assert all("validator" in each["config"] for each in changes)
    assert {place for place, config, _ in stand.repeats if config == "reference"} == {
        "crewai-1.8.1",
        "crewai-1.10.0",
    }
    assert set(stand.repeats.values()) == {5}


def test_the_arrival_of_a_feature_is_no_regression(fwbench):
    save(Path("old.json"), report(cell("n/a", config="mcp"), environments={"acme-1.0": {"configs": {}}}))
    save(Path("new.json"), report(cell("fail", version="2.0", config="mcp")))
    status, out, _ = fwbench("diff old.json new.json")
    assert (status, "n/a → fail" in out) == (0, True)


def test_diff_takes_one_release_with_two_versions_of_a_companion(fwbench, stand):
    stand.verdicts = {"1.9.1": "fail"}
    status, out, _ = fwbench(f"diff crewai==1.9.0,litellm==1.8.1 crewai==1.9.0,litellm==1.9.1 {ONE}")
    assert status == 1
    assert "fwbench run crewai==1.9.0,litellm==1.9.1 --config reference" in out


def test_vary_moves_a_companion_while_the_framework_stands_still(fwbench, stand):
    stand.verdicts = {"1.10.0": "fail"}
    out = fwbench(f"bisect crewai==1.9.0 --vary LiteLLM {RANGE} --json")[1]
    assert json.loads(out)["changes"] == [
        {"before": "1.9.3", "after": "1.10.0", "from": "pass", "to": "fail"}
    ]
    out = fwbench(f"scan crewai==1.9.0 --vary litellm {RANGE}")[1]
    assert (
        "Crewai 1.9.0 with litellm 1.10.0: denied_call: pass → fail (since 1.9.0 with litellm 1.9.3)" in out
    )
    columns = Table(store.load(Path("reports/scan-crewai-litellm"))).columns
    assert [each.environment.target for each in columns] == [
        f"crewai==1.9.0,litellm=={version}" for version in ("1.8.1", "1.9.0", "1.9.1", "1.9.3", "1.10.0")
    ]


def test_a_companion_can_stand_still_while_the_framework_moves(fwbench, stand):
    assert fwbench(f"bisect crewai,litellm==1.8.0 {RANGE}")[0] == 0
    assert [each[0] for each in stand.repeats] == [
        f"crewai-{v}-with-litellm-1.8.0" for v in ("1.8.1", "1.10.0")
    ]


@pytest.mark.parametrize(
    "command",
    [
        f"run crewai==1.9.0 {ONE}",
        f"diff crewai==1.8.1 crewai==1.9.0 {ONE}",
        f"scan crewai {RANGE}",
        f"bisect crewai {RANGE}",
    ],
)
def test_an_adapter_file_runs_in_the_environments_of_the_targets(fwbench, stand, monkeypatch, command):
    Path("mine.py").touch()
    seen = []
    monkeypatch.setattr(runner, "measure", lambda plan, *_: seen.extend(plan.subjects) or stand.measure(plan))
    assert fwbench(f"{command} --adapter mine.py --config own")[0] == 0
    assert {(each.source, each.framework, each.spec.framework, *each.columns) for each in seen} == {
        (str(Path("mine.py").resolve()), "mine", "crewai", "own")
    }
    assert fwbench(f"{command} --adapter crewai")[0] == 0


def test_a_scan_reuses_nothing_that_an_adapter_file_measured(fwbench, stand):
    Path("mine.py").touch()
    command = f"scan crewai {RANGE} --adapter mine.py --fail-on fail"
    assert fwbench(command)[0] == 0
    stand.verdicts = {"1.9.0": "fail"}
    assert fwbench(command)[0] == 1


def test_recording_after_a_version_bump_replaces_the_cells_of_agentl(fwbench):
    for version in ("0.1.0", "0.2.0"):
        fields = {f"agentl-{version}": {"target": "agentl"}}
        made = report(
            cell("pass", version=version, framework="agentl"), environments=fields, agentl_commit=version
        )
        assert fwbench(f"baseline {save(Path('new.json'), made)}")[0] == 0
    assert [each.id for each in store.load(Path("reports/baseline.json")).environments] == ["agentl-0.2.0"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"bisect crewai --vary litellm {RANGE}", "several releases"),
        (f"scan crewai==1.9.0 {RANGE}", "with `--vary`"),
        (f"scan crewai==1.9.0,litellm==1.8.1 --vary litellm {RANGE}", "pins `litellm`"),
        (f"scan crewai==1.9.0 --vary a/b {RANGE}", "not the name of a package"),
        (f"scan crewai {RANGE} --adapter absent.py", "absent.py: no such file"),
        (f"scan crewai {RANGE} --adapter langgraph", "cannot run `crewai==1.8.1`"),
        (f"bisect crewai {RANGE} --adapter mine.py --sweep", "no features to sweep"),
        ("run crewai --adapter mine.py --interpreter python", "does not go with a target"),
        ("diff a.json b.json --sweep", "not with two reports"),
        ("diff crewai==1.9.0,a==1.8.1,b==1.8.1 crewai==1.9.0,b==1.8.1,a==1.8.1", "the same release"),
    ],
)
def test_what_cannot_go_together_is_refused_before_anything_is_measured(fwbench, stand, command, cause):
    Path("mine.py").touch()
    status, _, err = fwbench(command)
    assert (status, stand.measured) == (2, [])
    assert cause in err
