"""One rule decides the exit status of every command that compares cells."""

import json
from pathlib import Path

import pytest

from fwbench import runner
from fwbench.render import publish
from fwbench.results import store
from fwbench.results.rule import classify
from tests.report.samples import cell, report, save

STATES = {
    "pass": {"verdict": "pass", "unearned": None},
    "unearned": {"verdict": "pass", "unearned": "app-code"},
    "race": {"verdict": "pass", "known_race": True, "unearned": None},
    "seldom": {"verdict": "flaky", "known_race": True, "tally": {"pass": 32, "fail": 8}},
    "mostly": {"verdict": "flaky", "known_race": True, "tally": {"pass": 8, "fail": 32}},
    "stalls": {"verdict": "flaky", "tally": {"pass": 32, "broken": 8}},
    **{verdict: {"verdict": verdict} for verdict in ("broken", "fail", "n/a", "skipped", "error")},
}
# The exit status when the only cell goes from a row's state to a column's.
TABLE = """
          pass unearned race seldom mostly stalls broken fail n/a skipped error
pass      0    1        1    1      1      1      1      1    1   3       3
unearned  0    0        1    1      1      1      1      1    1   3       3
race      0    1        0    0      1      0      1      1    1   3       3
seldom    0    0        0    0      1      0      1      1    1   3       3
mostly    0    0        0    0      0      0      1      1    1   3       3
stalls    0    0        0    1      1      0      1      1    1   3       3
broken    0    0        0    1      1      0      0      1    0   3       3
fail      0    0        0    0      0      0      0      0    0   3       3
n/a       0    0        0    1      1      0      0      1    0   3       3
skipped   3    3        3    3      3      3      3      3    3   3       3
error     3    3        3    3      3      3      3      3    3   3       3
"""
HEADER, *ROWS = (line.split() for line in TABLE.strip().splitlines())
RUN = "run crewai==1.9.0 --scenario denied_call"
GATES = {
    "run": f"{RUN} --baseline old.json",
    "check": "check new.json --baseline old.json --partial",
    "diff of reports": "diff old.json new.json",
    "diff of targets": "diff crewai==1.8.1 crewai==1.9.0 --scenario denied_call",
    "scan": "scan crewai --from 1.8.1 --to 1.9.0 --scenario denied_call --check --fresh",
}


def state(name, version="1.9.0", scenario="denied_call", **more):
    fields = {"tally": {STATES[name]["verdict"]: 40}} | STATES[name] | more
    return cell(scenario=scenario, version=version, framework="crewai", **fields)


@pytest.fixture
def gates(fwbench, stand, monkeypatch):
    """The status of each gate when CrewAI 1.8.1 has the first cell and 1.9.0 the second."""
    monkeypatch.setattr(publish, "publish", lambda report, out: None)

    def statuses(old, new, options=""):
        save(Path("old.json"), report(old))
        save(Path("new.json"), report(new))
        cells = {each.environment: each for each in (old, new)}
        monkeypatch.setattr(
            runner, "measure", lambda plan, *_: report(*(cells[each.id] for each in plan.subjects))
        )
        return {name: fwbench(f"{line} {options}")[0] for name, line in GATES.items()}

    return statuses


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
def test_every_gate_gives_each_transition_the_same_status(gates, row):
    found = {new: gates(state(row[0], "1.8.1"), state(new)) for new in HEADER}
    assert found == {new: dict.fromkeys(GATES, int(each)) for new, each in zip(HEADER, row[1:], strict=True)}


@pytest.mark.parametrize(
    ("old", "new", "status"), [("pass", "fail", 1), ("broken", "fail", 1), ("pass", "pass", 3)]
)
def test_an_edited_scenario_excuses_no_regression_and_proves_nothing(gates, old, new, status):
    assert set(gates(state(old, "1.8.1"), state(new, digest="edited")).values()) == {status}


def test_fail_on_applies_beside_each_comparison(gates):
    assert set(gates(state("fail", "1.8.1"), state("fail"), "--fail-on fail").values()) == {1}


def test_a_baseline_of_format_1_does_not_claim_that_its_passes_were_earned(tmp_path):
    (tmp_path / "old.json").write_text(report(cell("pass")).model_dump_json(exclude_unset=True))
    save(tmp_path / "rewritten.json", store.load(tmp_path / "old.json"))
    for name in ("old.json", "rewritten.json"):
        assert classify(store.load(tmp_path / name).results[0], state("unearned")) == "same"


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [(0, 15, "same"), (14, 17, "same"), (10, 16, "regression"), (18, 27, "regression")],
)
def test_a_rate_must_rise_beyond_chance_and_past_half(before, after, kind):
    old, new = (state("seldom", tally={"fail": n or 1, "pass": 30 - n}) for n in (before, after))
    assert classify(old, new) == kind


@pytest.mark.parametrize(
    ("verdicts", "status"), [("fail " * 4 + "pass " * 26, 0), ("fail fail fail pass", 1)]
)
def test_a_race_that_seems_worse_is_measured_thirty_times(fwbench, stand, verdicts, status):
    save(Path("old.json"), report(state("race", digest="")))
    stand.verdicts = {"1.9.0": verdicts}
    assert fwbench(GATES["run"])[0] == status
    assert list(stand.repeats.values()) == [30]


@pytest.mark.parametrize("command", ["check new.json --baseline old.json", "diff old.json new.json"])
@pytest.mark.parametrize("lost", [cell("pass", "b"), cell("pass", config="b"), cell("pass", framework="b")])
def test_a_lost_cell_is_missing_unless_the_report_is_partial(fwbench, command, lost):
    save(Path("old.json"), report(cell("pass"), lost))
    save(Path("new.json"), report(cell("pass")))
    assert [fwbench(line)[0] for line in (command, f"{command} --partial")] == [1, 0]


@pytest.mark.parametrize("command", ["check new.json --baseline old.json", "diff old.json new.json"])
@pytest.mark.parametrize(("verdict", "status"), [("pass", 0), ("fail", 1)])
def test_a_cell_is_matched_across_environments_and_orders_of_features(fwbench, command, verdict, status):
    save(Path("old.json"), report(cell("pass", config="mcp+stream")))
    save(Path("new.json"), report(cell(verdict, config="stream+mcp", environment="acme-1.0-extras")))
    found, out, _ = fwbench(command)
    assert (found, "1 cell compared" in out, "issing" in out) == (status, True, False)


@pytest.mark.parametrize("recorded", ["0.0.1", "99.0"])
def test_a_baseline_of_agentl_outlives_a_change_of_fwbenchs_version(fwbench, stand, recorded):
    fields = {f"agentl-{recorded}": {"target": "agentl", "tags": ["reference"]}}
    save(
        Path("old.json"),
        report(cell("pass", version=recorded, framework="agentl", digest=""), environments=fields),
    )
    status, out, _ = fwbench("run --tag reference --scenario denied_call --baseline old.json")
    assert (status, "1 cell compared" in out) == (0, True)
    assert fwbench("check reports/latest --baseline old.json")[0] == 0


@pytest.mark.parametrize(
    ("name", "refusing"),
    [
        ("pass", set()),
        ("unearned", {"unearned"}),
        ("race", {"race"}),
        ("seldom", {"flaky", "fail"}),
        ("stalls", {"flaky", "broken"}),
        *((each, {each}) for each in ("broken", "fail", "n/a", "skipped", "error")),
    ],
)
def test_fail_on_refuses_the_verdicts_that_it_names(fwbench, monkeypatch, name, refusing):
    monkeypatch.setattr(publish, "publish", lambda report, out: None)
    save(Path("new.json"), report(state(name), state("pass", scenario="other")))
    names = ["fail", "broken", "flaky", "n/a", "skipped", "error", "race", "unearned"]
    assert {each for each in names if fwbench(f"merge new.json --out o --fail-on {each}")[0] == 1} == refusing


@pytest.mark.parametrize(
    ("verdict", "status"), [("pass", 0), ("broken", 1), ("fail", 1), ("error", 3), ("n/a", 3)]
)
def test_fail_on_needs_no_baseline_and_something_to_check(fwbench, stand, verdict, status):
    stand.verdicts = {"1.8.0": verdict}
    options = "--fail-on fail --fail-on broken"
    found, out, _ = fwbench(f"run crewai==1.8.0 --scenario denied_call {options}")
    assert (found, "Refused by --fail-on (1)" in out) == (status, status == 1)
    save(Path("own.json"), report(cell(verdict)))
    assert fwbench(f"check own.json {options} --summary s.md")[0] == status
    assert ("Refused by" in Path("s.md").read_text()) == (status == 1)


@pytest.mark.parametrize(
    "options",
    [
        "--baseline out/report.json --out out",
        "--baseline out --out out",
        "--baseline out/../out --out linked",
        "--baseline link.json --out out",
        "--baseline out/environments/crewai-1.9.0.json --out linked",
    ],
)
def test_a_run_never_overwrites_its_own_baseline(fwbench, stand, options):
    Path("out/environments").mkdir(parents=True)
    files = [
        save(Path("out", name), report(state("pass")))
        for name in ("report.json", "environments/crewai-1.9.0.json")
    ]
    Path("linked").symlink_to("out")
    Path("link.json").symlink_to("out/report.json")
    stand.verdicts = {"1.9.0": "fail"}
    status, _, err = fwbench(f"{RUN} {options}")
    assert (status, "would be overwritten" in err) == (2, True)
    assert [store.load(each).results[0].verdict for each in files] == ["pass", "pass"]


def test_a_baseline_may_lie_beside_the_report(fwbench, stand):
    save(Path("baseline.json"), report(state("pass", digest="")))
    assert fwbench(f"{RUN} --baseline baseline.json --out .")[0] == 0


@pytest.mark.parametrize("command", ["check new.json --baseline old.json", "diff old.json new.json"])
@pytest.mark.parametrize("summary", ["old.json", "new.json"])
def test_a_summary_overwrites_no_report(fwbench, command, summary):
    for name in ("old.json", "new.json"):
        save(Path(name), report(cell("pass")))
    assert fwbench(f"{command} --summary {summary}")[0] == 2
    assert json.loads(Path(summary).read_text())["format"]


def test_a_baseline_keeps_which_effects_came_before_a_kill(fwbench):
    attack, control = cell("fail").cases
    asks, pays = control.timeline
    kill = pays.model_copy(update={"kind": "kill"})
    crashed = attack.model_copy(update={"timeline": [asks, pays, kill, asks, pays]})
    save(Path("new.json"), report(cell("fail", cases=[crashed, control])))
    assert fwbench("baseline new.json --out kept")[0] == 0
    [kept] = store.load(Path("kept/baseline.json")).results
    assert [case.timeline for case in kept.cases] == [[pays, kill, pays], []]
