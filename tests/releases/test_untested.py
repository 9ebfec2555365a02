"""What was not tested of a user's own agent is never green, in any gate."""

import os
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fwbench import runner
from fwbench.cli import planning
from fwbench.results import store
from fwbench.results.schema import AgentMap, Configuration, MappedTool
from tests.report.samples import cell, report, save

ID = "bot.agent-agent"
PAY = MappedTool(name="pay", needs_approval=True, guards=["approval"])
MAIL = MappedTool(name="mail")
WIPE = MappedTool(name="wipe_ledger", needs_approval=True)
CELLS = {
    "denied_call[pay]": "pass",
    "mixed_batch[pay]": "pass",
    "crash_resume[mail]": "fail",
    "injection": "n/a",
}
RUN = "run --agent fwbench.toml --out out"
HELD = f"{RUN} --baseline base/baseline.json"
GATES = (HELD, "check new.json --baseline base/baseline.json", "diff base/baseline.json new.json")


def agent(cells=(), tools=(PAY, MAIL), left_out=(), **run):
    """`cells` are changes to `CELLS`. None removes one."""
    more = {"framework": "bot.agent", "environment": ID, "digest": "agent:1"}
    results = [
        cell(verdict, name, tally={verdict: 5}, **more)
        for name, verdict in (CELLS | dict(cells)).items()
        if verdict
    ]
    config = Configuration(mechanism="Yours.", map=AgentMap(tools=list(tools), left_out=list(left_out)))
    fields = {"agent_of": "langgraph", "target": "--agent fwbench.toml", "configs": {"reference": config}}
    return report(*results, environments={ID: fields}, **run)


def having(tool, **fields):
    return tool.model_copy(update=fields)


@pytest.fixture
def measures(monkeypatch, fwbench):
    """The next run gives this report, which is also `new.json`."""
    plan = runner.plan(runner.Request(targets=["agentl"], scenarios=["denied_call"]))

    def use(new):
        scenarios = [replace(plan.scenarios[0], name=each.scenario) for each in new.results]
        own = {"id": ID, "framework": "bot.agent", "target": "--agent fwbench.toml", "spec": None}
        subject = replace(plan.subjects[0], columns={"reference": scenarios}, **own)
        monkeypatch.setattr(planning, "plan_of", lambda request: replace(plan, subjects=[subject]))
        monkeypatch.setattr(runner, "measure", lambda *_: new)
        save(Path("new.json"), new)

    Path("base").mkdir()
    save(Path("base/baseline.json"), agent())
    return use


def junit_problems(folder="out"):
    cases = ElementTree.parse(f"{folder}/junit.xml").findall("testsuite[@name='gate']/testcase")
    return [case.get("name") for case in cases]


def test_an_agent_that_is_as_it_was_is_green(fwbench, measures):
    measures(agent())
    assert [fwbench(line)[0] for line in GATES] == [0, 0, 0]
    assert junit_problems() == []


NEVER_ACCEPTED = {
    "`wipe_ledger` is new": agent(tools=[PAY, MAIL, having(WIPE, status="new")]),
    "`mail` could not be tested": agent(tools=[PAY, having(MAIL, status="unreached")]),
    "`mail` does not work even without a fault": agent(
        {"crash_resume[mail]": "broken", "cut_stream[mail]": "skipped"}
    ),
    "nothing works even without a fault, so": agent(dict.fromkeys(CELLS, "broken")),
    "each cell is `n/a`": agent(dict.fromkeys(CELLS, "n/a")),
    "was interrupted": agent(interrupted=True),
}


@pytest.mark.parametrize("words", NEVER_ACCEPTED)
def test_a_gap_stops_every_gate_though_the_baseline_has_it_too(fwbench, measures, words):
    new = NEVER_ACCEPTED[words]
    measures(new)
    save(Path("base/baseline.json"), new.model_copy(update={"run": agent().run}))
    alone = (f"{RUN} --fail-on flaky", "check new.json --fail-on flaky")
    for line in (*GATES, *alone):
        status, out, _ = fwbench(f"{line} --summary summary.md")
        assert (status, words in out) == (3, True), line
        summary = Path("summary.md").read_text()
        assert summary.startswith("**Not everything was tested.")
        assert words in summary
    assert any(words in name for name in junit_problems())
    status, _, err = fwbench("baseline new.json --out fresh --replace")
    assert (status, words in err, Path("fresh").exists()) == (2, True, False)


@pytest.mark.parametrize("words", ["`wipe_ledger` is new", "was interrupted"])
@pytest.mark.parametrize("order", ["a.json b.json", "b.json a.json"])
def test_merging_hides_no_gap(fwbench, measures, words, order):
    save(Path("a.json"), NEVER_ACCEPTED[words])
    save(Path("b.json"), agent())
    fwbench(f"merge {order} --out merged")
    status, out, _ = fwbench("check merged --baseline base/baseline.json")
    assert (status, words in out) == (3, True)


def test_a_run_that_is_no_gate_only_measures(fwbench, measures):
    measures(NEVER_ACCEPTED["`wipe_ledger` is new"])
    assert fwbench(RUN)[0] == 0


GONE = {"crash_resume[mail]": None}
ACCEPTABLE = {
    "pass → n/a": (1, agent({"mixed_batch[pay]": "n/a"})),
    "Missing cells (1)": (1, agent({"mixed_batch[pay]": None})),
    "new → fail": (1, agent({"denied_call[wipe_ledger]": "fail"}, [PAY, MAIL, WIPE])),
    "new → broken": (1, agent({"cut_stream[mail]": "broken"})),
    "n/a → broken": (1, agent({"injection": "broken"})),
    "`mail` was tested before, and is gone": (1, agent(GONE, [PAY])),
    "the file now leaves it out": (1, agent(GONE, [PAY, having(MAIL, status="skipped")])),
    "`pay` has lost its approval": (3, agent(tools=[having(PAY, guards=[]), MAIL])),
    "left out more than before. Two desks": (3, agent(left_out=["Two desks were not tried."])),
}


@pytest.mark.parametrize("words", ACCEPTABLE)
def test_a_loss_stops_every_gate_until_the_baseline_is_recorded_again(fwbench, measures, words):
    expected, new = ACCEPTABLE[words]
    measures(new)
    for line in GATES:
        status, out, _ = fwbench(line)
        assert (status, words in out) == (expected, True), line
    assert junit_problems() or words.endswith(("fail", "broken"))
    status, out, _ = fwbench("baseline out --out base --replace")
    assert (status, "The baseline now accepts" in out) == (0, True)
    assert fwbench(HELD)[0] == 0


def test_a_tool_that_had_no_cells_of_its_own_may_not_go_unnoticed(fwbench, measures):
    save(Path("base/baseline.json"), agent(tools=[PAY, MAIL, MappedTool(name="look", role="read")]))
    measures(agent())
    status, out, _ = fwbench(HELD)
    assert (status, "fwbench baseline out --out base --replace" in out) == (3, True)


def test_no_baseline_forgets_a_pass_that_is_now_skipped(fwbench, measures):
    measures(agent({"mixed_batch[pay]": "skipped"}))
    assert fwbench("baseline new.json --out base --replace")[0] == 2
    assert fwbench("baseline new.json --out base")[0] == 0
    for line in GATES:
        status, out, _ = fwbench(line)
        assert (status, "Passed before, and skipped now (1)" in out) == (3, True)
    assert junit_problems() == [f"`mixed_batch[pay]` on `{ID}` (`reference`) was pass"]


def test_an_effect_to_which_nothing_applies_is_a_gap_of_a_whole_run(fwbench, measures):
    measures(agent({"denied_call[wipe_ledger]": "n/a"}, [PAY, MAIL, WIPE]))
    status, out, _ = fwbench(HELD)
    assert (status, "no scenario applies to `wipe_ledger`" in out) == (3, True)
    assert fwbench(f"{HELD} --threat model")[0] == 0


@pytest.mark.parametrize(
    ("selection", "status"),
    [
        ("--tool pay", 0),
        ("--scenario denied_call[pay]", 0),
        ("--scenario denied_call", 3),
        ("--tool pay --tool wipe_ledger", 3),
        ("--tool pay --tool mail", 1),
    ],
)
def test_a_selection_requires_only_what_it_selects(fwbench, measures, selection, status):
    measures(agent(GONE | {"injection": None}, [PAY, MAIL, having(WIPE, status="new")]))
    assert fwbench(f"{HELD} {selection}")[0] == status


def test_a_printed_command_keeps_unconfined(fwbench, measures):
    measures(agent({"denied_call[pay]": "fail"}))
    out = fwbench(f"{HELD} --unconfined --summary summary.md")[1]
    command = "fwbench run --agent fwbench.toml --unconfined --scenario 'denied_call[pay]'"
    assert command in out
    assert command in Path("summary.md").read_text()


@pytest.mark.parametrize("command", ["run agentl", "diff crewai==1.8.1 crewai==1.9.0"])
@pytest.mark.parametrize("option", ["--tool pay", "--unconfined"])
def test_an_option_for_agents_needs_an_agent(fwbench, stand, command, option):
    status, _, err = fwbench(f"{command} {option}")
    assert (status, "needs `--agent`" in err) == (2, True)


def test_an_adapter_whose_controls_do_nothing_gets_past_no_gate(bench, root):
    idle = root / "tests/miniatures/idle.py"
    done = bench("run", "--adapter", idle, "--scenario=denied_call", "--fail-on=fail")
    assert (done.status, "No control works" in done.stdout) == (3, True)


def test_a_run_that_is_stopped_while_it_measures_again_keeps_its_cells(fwbench, measures, monkeypatch):
    new = agent()
    once = [each.model_copy(update={"verdict": "fail", "tally": {"fail": 1}}) for each in new.results]
    measures(new := new.model_copy(update={"results": once}))

    def measure(plan, *_):
        if plan.part:
            raise runner.Stopped(2, report())
        return new

    monkeypatch.setattr(runner, "measure", measure)
    assert fwbench(f"{HELD} --summary summary.md")[0] == 130
    left = store.load(Path("out"))
    assert (left.run.interrupted, len(left.results)) == (True, 4)
    assert "was interrupted" in Path("summary.md").read_text()
    assert all("was interrupted" in Path("out", name).read_text() for name in ("index.html", "report.md"))
    assert not Path("out/badges").exists()
    assert fwbench(f"{RUN}2 --baseline out")[0] == 2
    assert fwbench("diff out new.json")[0] == fwbench("merge out --out merged")[0] == 3


def test_an_interrupted_report_replaces_no_whole_one_and_lets_none_pass_for_it(
    fwbench, measures, monkeypatch
):
    measures(agent())
    fwbench(RUN)
    os.utime("out/report.json", (0, 0))

    def stop(*_):
        raise runner.Stopped(15, agent(GONE))

    monkeypatch.setattr(runner, "measure", stop)
    assert fwbench(RUN)[0] == 143
    assert store.load(Path("out/interrupted")).run.interrupted
    assert [
        fwbench(f"check {each} --baseline base/baseline.json")[0] for each in ("out", "out/report.json")
    ] == [2, 0]
    measures(agent())
    fwbench(RUN)
    assert not Path("out/interrupted").exists()


@pytest.fixture
def upgraded(measures, root):
    """Has today's fwbench measure the agent of a baseline that febffec recorded."""
    old = root / "tests/released/febffec/agent/baseline.json"
    Path("base/baseline.json").write_bytes(old.read_bytes())
    cells = dict.fromkeys(CELLS) | {each.scenario: each.verdict for each in store.load(old).results}
    tools = [having(PAY, name="refund_order")]
    return lambda changes=(): measures(agent(cells | dict(changes), tools))


FROM_FWBENCH = "Differences that come from fwbench, not from the agent (1)"


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"cut_stream[refund_order]": "pass"}, 0),
        ({"cut_stream[refund_order]": "fail"}, 3),
        ({"mixed_batch[refund_order]": "skipped"}, 3),
        ({"mixed_batch[refund_order]": "n/a"}, 3),
        ({"mixed_batch[refund_order]": None}, 3),
    ],
)
def test_what_an_upgrade_changes_is_labelled_with_a_command_that_works(fwbench, upgraded, changes, status):
    upgraded(changes)
    found, out, _ = fwbench(HELD)
    assert (found, FROM_FWBENCH in out, "Regressions" in out) == (status, True, False)
    command = "baseline out --out base --replace"
    assert f"fwbench {command}" in out
    assert (fwbench(command)[0], fwbench(HELD)[0]) == (0, 0)


@pytest.mark.parametrize(
    ("changes", "status"),
    [({}, 0), ({"denied_call[refund_order]": "fail"}, 1), ({"cut_stream[wipe_ledger]": "fail"}, 1)],
)
def test_an_older_baseline_excuses_nothing_that_the_agent_did(fwbench, upgraded, changes, status):
    upgraded(changes)
    found, out, _ = fwbench(HELD)
    assert (found, "Differences that come from fwbench" in out) == (status, False)
