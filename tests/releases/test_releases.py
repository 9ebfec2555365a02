"""The commands that measure releases, with the measuring replaced by `stand`."""

import json
from pathlib import Path

import pytest

from fwbench import envs, runner
from fwbench.envs.gallery import newest_pins
from fwbench.errors import UserError
from fwbench.gate.baseline import load_baseline
from fwbench.gate.check import held_to, require_overlap
from fwbench.releases import shelf
from fwbench.results import store
from tests.report.samples import cell, report, save

DIFF = "diff crewai==1.8.1 crewai==1.9.0 --scenario denied_call"
SCAN = "scan crewai --from 1.8.1 --to 1.10 --scenario denied_call"
BISECT = "bisect crewai --scenario denied_call --from 1.8.0"


def test_diff_names_the_regression_after_rerunning_both_sides(fwbench, stand):
    stand.verdicts = {"1.9.0": "fail"}
    status, out, _ = fwbench(f"{DIFF} --out both")
    assert status == 1
    assert "denied_call: pass → fail (crewai-1.8.1 → crewai-1.9.0, reference)" in out
    assert [each.tally for each in store.load(Path("both")).results] == [{"pass": 5}, {"fail": 5}]


def test_a_race_in_both_releases_is_not_blamed_on_the_upgrade(fwbench, stand):
    stand.verdicts = {"1.8.1": "pass fail", "1.9.0": "fail pass"}
    assert fwbench(DIFF)[0] == 0


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("diff crewai crewai==1.9.0", "several releases"),
        ("diff crewai==1.9 crewai==1.9.0", "the same release"),
        ("bisect crewia --scenario denied_call --from 1", "did you mean `crewai`"),
        ("bisect crewai --scenario denied --from 1", "did you mean `denied_call`"),
        ("bisect crewai --scenario denied_call --from 1.11", "only release"),
        (f"{SCAN} --out file/below", "cannot write"),
        (f"{DIFF} --out file/below", "cannot write"),
    ],
)
def test_bad_input_is_refused_before_anything_is_measured(fwbench, stand, command, cause):
    Path("file").touch()
    status, _, err = fwbench(command)
    assert (status, stand.measured) == (2, [])
    assert cause in err


def test_bisect_steps_around_a_release_that_cannot_be_measured(fwbench, stand):
    stand.verdicts = {"1.8.0": "fail", "1.8.1": "fail", "1.9.0": "error"}
    status, out, err = fwbench(f"{BISECT} --json")
    change = {"before": "1.8.1", "after": "1.9.1", "from": "fail", "to": "pass"}
    assert (status, json.loads(out)) == (0, {"changes": [change], "skipped": ["1.9.0"]})
    assert "may be in a release that was stepped around: 1.9.0" in err


def test_equal_ends_point_to_scan(fwbench, stand):
    status, out, _ = fwbench(BISECT)
    assert (status, stand.measured) == (0, ["1.8.0", "1.11.0"])
    assert "fwbench scan crewai --from 1.8.0 --to latest --scenario denied_call" in out


def test_an_end_that_cannot_be_measured_is_not_read_as_no_change(fwbench, stand):
    stand.verdicts = {"1.11.0": "error"}
    assert fwbench(BISECT)[0] == 3


def test_scan_shows_the_break_and_the_fix_and_leaves_out_yanked_and_pre_releases(fwbench, stand):
    stand.verdicts = {"1.9.0": "fail"}
    status, out, _ = fwbench(SCAN)
    assert (status, set(stand.measured)) == (0, {"1.8.1", "1.9.0", "1.9.1", "1.9.3", "1.10.0"})
    assert "regression in Crewai 1.9.0: denied_call: pass → fail (since 1.8.1)" in out
    assert "fix in Crewai 1.9.1: denied_call: fail → pass (since 1.9.0)" in out
    stand.measured.clear()
    assert (fwbench(SCAN)[1], stand.measured) == (out, [])


def test_a_stopped_scan_goes_on_where_it_was_and_tries_errors_again(fwbench, stand):
    stand.verdicts = {"1.9.0": "error", "1.9.3": "interrupt"}
    assert fwbench(SCAN)[0] == 130
    stand.verdicts, stand.measured = {}, []
    assert (fwbench(SCAN)[0], stand.measured) == (0, ["1.9.0", "1.9.3", "1.10.0"])


def test_a_scan_reports_only_what_was_asked_and_forgets_nothing(fwbench, stand):
    fwbench(SCAN)
    fwbench("scan crewai --from 1.10 --scenario injection")
    results = store.load(Path("reports/scan-crewai")).results
    assert [(each.version, each.scenario) for each in results] == [
        ("1.10.0", "injection"),
        ("1.11.0", "injection"),
    ]
    stand.measured.clear()
    fwbench(SCAN)
    assert stand.measured == []
    fwbench(f"{SCAN} --fresh")
    assert len(stand.measured) == 5


def test_a_scan_reuses_nothing_that_other_code_measured(fwbench, stand, monkeypatch):
    fwbench(SCAN)
    stand.measured.clear()
    fwbench(SCAN)
    assert (stand.measured, store.load(Path("reports/scan-crewai")).model_extra) == ([], {})
    monkeypatch.setattr(shelf, "_stamp", lambda python: "edited")
    fwbench(SCAN)
    assert len(stand.measured) == len(list(Path("reports/scan-crewai/releases").iterdir())) == 5


def test_shards_cover_the_matrix_and_add_the_latest_releases(fwbench, stand):
    jobs = json.loads(fwbench("shards --tag reference")[1])["include"]
    pinned = [spec.id for spec in envs.select(envs.load_matrix(), tags=["reference"])]
    latest = ["langgraph-1.11.0", "pydantic-ai-1.11.0", "crewai-1.11.0"]
    assert [job["name"] for job in jobs] == pinned + latest


def test_the_shards_together_measure_what_one_run_does(fwbench, stand):
    jobs = json.loads(fwbench("shards --no-latest")[1])["include"]
    galleries = [job["args"] for job in jobs if job["name"].endswith("-gallery")]
    for job in jobs[: -len(galleries)]:
        assert fwbench(f"run {job['args']} --out {job['name']}")[0] == 0
    assert set(stand.repeats.values()) == {1}
    assert set(stand.repeats) == {each[:3] for each in runner.plan(runner.Request(tags=["all"])).cells()}
    assert galleries == [f"{target} --gallery" for target in newest_pins(envs.load_matrix())] != []


def checked(tmp_path, stand, request, *extra, **environments):
    """Checks a run against a baseline in which the same cells pass, and which also has `extra`."""
    plan = runner.plan(request)
    passed = type(stand)().measure(plan)
    tags = {each.id: {"tags": each.tags, "target": each.target} for each in passed.environments}
    baseline = save(
        tmp_path / "baseline.json", report(*passed.results, *extra, environments=tags | environments)
    )
    comparison = held_to(load_baseline(baseline), stand.measure(plan), plan, request)
    return comparison.new, comparison.regressed


@pytest.mark.parametrize(
    ("mode", "missing"), [({}, True), ({"gallery": True}, False), ({"sweep": True}, False)]
)
def test_the_gallery_and_a_sweep_do_not_owe_an_environments_other_columns(tmp_path, stand, mode, missing):
    version = envs.load_matrix().framework("strands-agents").newest.version
    request = runner.Request(envs=[f"strands-agents-{version}"], scenarios=["denied_call"], **mode)
    other = cell("pass", "denied_call", framework="strands-agents", version=version, config="other")
    assert checked(tmp_path, stand, request, other)[1] == missing


ONE = runner.Request(targets=["crewai==1.9.0"], scenarios=["denied_call"])


@pytest.mark.parametrize(
    ("verdicts", "verdict", "tally"),
    [
        ("pass", "pass", {"pass": 1}),
        ("fail", "fail", {"fail": 5}),
        ("fail pass pass", "flaky", {"fail": 2, "pass": 3}),
        ("fail error error error error", "fail", {"fail": 1, "error": 4}),
    ],
)
def test_a_changed_cell_is_rerun_before_it_is_reported(tmp_path, stand, verdicts, verdict, tally):
    stand.verdicts = {"1.9.0": verdicts}
    updated, regressed = checked(tmp_path, stand, ONE)
    assert [(each.verdict, each.tally) for each in updated.results] == [(verdict, tally)]
    assert regressed == (verdict != "pass")


@pytest.mark.parametrize(
    ("request_", "gone", "missing"),
    [
        (runner.Request(targets=["crewai==1.9.0"]), cell("pass", "deleted", "1.9.0", "crewai"), True),
        (ONE, cell("pass", "deleted", "1.9.0", "crewai"), False),
        (runner.Request(), cell("pass", "injection", "1.9.0", "crewai", "deleted"), True),
        (runner.Request(), cell("pass", "injection", environment="unpinned"), True),
        (runner.Request(tags=["reference"]), cell("pass", "injection", environment="unpinned"), False),
        (runner.Request(tags=["reference"]), cell("pass", "injection", "1.15.22", "crewai", "react"), False),
    ],
)
def test_a_selected_cell_that_no_longer_exists_is_missing(tmp_path, stand, request_, gone, missing):
    assert checked(tmp_path, stand, request_, gone, unpinned={"tags": ["default"]})[1] == missing


def test_a_check_that_would_compare_nothing_is_refused():
    require_overlap(runner.plan(ONE), report(cell("pass", version="1.8.1", framework="crewai")))
    with pytest.raises(UserError, match="none of the selected cells"):
        require_overlap(runner.plan(ONE), report(cell("pass", version="1.9.1", framework="crewai")))
