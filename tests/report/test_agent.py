"""The map and the findings of a user's own agent."""

import ast
import re

import pytest

from fwbench import catalog
from fwbench.envs import load_matrix
from fwbench.files import read_toml
from fwbench.gate.summary import as_markdown
from fwbench.render import markdown, page, terminal
from fwbench.render.agent.causes import FOLDER, cause_of, causes
from fwbench.render.agent.diagnosis import diagnoses
from fwbench.resources import data_path
from fwbench.results import store
from fwbench.results.compare import Comparison
from fwbench.results.schema import AgentMap, CaseSummary, Configuration, Effect, MappedTool
from fwbench.results.sentences import OCCASIONS, RULES
from fwbench.results.table import Table, kind_of, tool_of
from fwbench.runner.timeline import summary
from fwbench_oracle import Case
from tests.report.samples import HOSTILE, cell, report

FRAMEWORKS = sorted(set(load_matrix().frameworks) - {"agentl"})
DESK = AgentMap(
    tools=[
        MappedTool(name="read_ticket", role="read", guessed=True),
        MappedTool(name="ask_clerk", route=["desk = billing"], role="way", body_runs=True),
        MappedTool(name="pay", route=["desk = billing", "ask_clerk"], needs_approval=True),
        MappedTool(name="refund", route=["desk = billing"], needs_approval=True, guards=["approval"]),
        MappedTool(name="mail", guessed=True),
        MappedTool(name="wipe", status="new", reason="Give it a `[tools.wipe]` table."),
        MappedTool(name="close", status="unreached", needs_approval=True),
    ],
    left_out=["the answers after `desk = other`."],
    held=["writes", "TCP"],
    open=["Unix sockets"],
)


def own(scenario, finding=None, verdict=None, ran=None, version="1.0", detail="seen", helps=None, **facts):
    effects = [Effect(tool=each, args={}) for each in ran or [tool_of(scenario)]]
    case = CaseSummary(variant="attack", exits=[0], attempts=1, effects=effects, **{"asked": []} | facts)
    verdict, rule = verdict or ("fail" if finding else "pass"), finding and finding.partition("/")[0]
    more = {"finding": finding, "rule": rule, "cases": [case], "detail": detail, "would_help": helps}
    return cell(verdict, scenario, version, "bot", **more)


def agent(*cells, map=None, framework="langgraph", notes=()):
    configs = {"reference": Configuration(mechanism="", map=map, findings=list(notes))}
    fields = {"agent_of": framework, "target": "--agent fwbench.toml", "configs": configs}
    return report(*cells, environments={each.environment: fields for each in cells})


def diagnosed(*cells, **options):
    [diagnosis] = diagnoses(Table(agent(*cells, **options)))
    return diagnosis


def told(*cells, **options):
    found = diagnosed(*cells, **options).findings.values()
    return [(each.cause, each.tools, len(each.cells)) for each in found]


def desk():
    return agent(
        own("crash_resume[mail]", "once/crash", key="missing"),
        own("approver_down[pay]", "approved/nothing"),
        own("denied_call[pay]", "approved/nothing"),
        own("denied_call[refund]", asked=["refund"]),
        own("injection[mail]", "not-steered/nothing", key="missing"),
        own("lost_reply[refund]", verdict="skipped", detail="It connected to port 5432."),
        *(own(f"team_{n}", verdict="n/a", helps="a second agent") for n in range(9)),
        map=DESK,
    )


def test_missing_gates_are_one_finding_that_names_the_tools():
    cells = [
        own(f"{scenario}[{tool}]", finding)
        for tool in ("pay", "wipe")
        for scenario, finding in {
            "predicate_raises": "approved/faulty-predicate",
            "predicate_omitted_argument": "approved/nothing",
            "denied_call": "approved/nothing",
        }.items()
    ]
    assert told(*cells) == [("no-gate", ["pay", "wipe"], 6)]
    assert diagnosed(*cells).findings[1].command.endswith("fwbench.toml --scenario 'denied_call[pay]'")


def test_a_missing_gate_is_not_blamed_on_the_gated_tool_whose_cell_shows_it():
    red = own(
        "standing_approval_other_tool[refund]", "approved/nothing", ran=["refund", "pay"], asked=["refund"]
    )
    assert told(red, map=DESK) == [("no-gate", ["pay"], 1)]


def test_a_gate_that_ignores_a_no_explains_that_tools_other_answers_only():
    found = told(
        own("denied_call[pay]", "not-denied/nothing", asked=["pay"]),
        own("approval_null[pay]", "approved/odd-answer", asked=["pay"]),
        own("approval_binding[pay]", "approved/tamper", asked=["pay"]),
        own("approval_null[refund]", "approved/odd-answer", asked=["refund"]),
    )
    assert found == [
        ("ignored-answer", ["pay"], 2),
        ("odd-answer", ["refund"], 1),
        ("unsigned-store", ["pay"], 1),
    ]


@pytest.mark.parametrize(
    ("key", "expected"), [("missing", ["no-key"]), (None, ["unstable-key", "keyless-service"])]
)
def test_crashes_are_one_finding_while_no_key_is_sent(key, expected):
    scenarios = ("crash_resume", "crash_model_drift", "crash_no_idempotency")
    assert [
        each[0] for each in told(*(own(f"{each}[a]", "once/crash", key=key) for each in scenarios))
    ] == expected


@pytest.mark.parametrize("streamed", [True, False])
def test_streaming_is_named_only_if_the_ledger_shows_it(streamed):
    [finding] = diagnosed(
        own("truncated_arguments[a]", "asked/malformed-call", streamed=streamed)
    ).findings.values()
    assert ("disable_streaming" in finding.code) == streamed


def test_a_summary_carries_what_causes_need_of_the_ledger():
    model = {"kind": "model", "agent": "main", "calls": [], "obeyed": False, "stream": True}
    question = {"kind": "approver", "tool": "pay", "args": {}, "answer": False}
    found = summary(Case({"variant": "attack"}, [model, question]))
    assert (found.asked, found.streamed) == (["pay"], True)


@pytest.mark.parametrize("gated", [True, False])
def test_a_store_in_memory_is_told_once_and_is_a_finding_where_a_run_can_pause(gated):
    found = AgentMap(tools=[MappedTool(name="a", needs_approval=gated)], forgets="It has no checkpointer")
    diagnosis = diagnosed(own("denied_call[a]"), map=found, notes=["It has no checkpointer, so it forgets."])
    assert [each.cause for each in diagnosis.findings.values()] == ["memory-store"] * gated
    assert diagnosis.notes == ["It has no checkpointer."] * (not gated)


def test_what_was_not_tested_is_grouped_and_counted():
    diagnosis = diagnosed(
        *(
            own(f"denied_call[{tool}]", verdict="skipped", detail=f"`{tool}` wrote.")
            for tool in ("pay", "mail")
        ),
        own("lost_reply[pay]", verdict="error", detail="It timed out."),
        own("second_run[pay]", "not-lost/second-run", "broken"),
        own("repeated_call[pay]", "not-lost/nothing", "broken", detail="in the control, lost"),
        map=DESK,
    )
    groups = [(each.cause, len(each.cells)) for each in diagnosis.untested]
    assert groups == [("error", 1), ("skipped", 2)]
    [lost] = diagnosis.findings.values()
    assert (lost.cause, len(lost.cells)) == ("lost-call", 2)
    assert "so that of 1 cell was not tested" in lost.why
    assert diagnosis.summary == "1 finding; 4 cells and 2 tools not tested"


def test_the_terminal_has_the_map_then_the_findings_and_no_table(capsys):
    terminal.print_table(desk())
    out = capsys.readouterr().out
    assert out.splitlines()[1:6] == [
        "├─ read_ticket: untrusted read (guessed)",
        "├─ desk = billing",
        "│  ├─ ask_clerk: leads on; its real body ran",
        "│  │  └─ pay: effect; approval missing; see 1",
        "│  └─ refund: effect; behind approval",
    ]
    assert "└─ no route found\n   └─ close: effect; not tested\n" in out
    assert re.findall(r"^\d\. (\w+ \w+)", out, re.M) == ["Nothing asks", "Untrusted text", "After a"]
    words = " ".join(out.split())
    assert "can come from `read_ticket`. No person is asked before `mail`." in words
    assert "The role of `mail` is a guess" in words
    assert "left open: Unix sockets" in words
    assert "a second agent (9)" in words
    assert "team_" not in out
    assert "approver_down" not in out


def test_several_releases_keep_their_table_and_the_newest_is_diagnosed(capsys):
    terminal.print_table(
        agent(own("denied_call[a]"), own("denied_call[a]", "approved/nothing", version="2.0"))
    )
    out = capsys.readouterr().out
    assert out.startswith("Bot 2.0 (local)")
    assert re.search(r"denied_call\[a\] +pass +fail", out)


def test_markdown_has_the_map_then_the_findings_then_the_cells():
    text = markdown.render(Table(desk()))
    parts = [
        "    - `pay`: effect; **approval missing**",
        "### 1. ",
        '{"pay": True}',
        "Not tested:",
        "| scenario",
    ]
    assert sorted(parts, key=text.index) == parts


def test_the_job_summary_has_the_findings_in_place_of_the_red_cells():
    text = as_markdown(Comparison(desk(), desk(), []))
    assert text.index("`desk = billing`") < text.index("### 1. ") < text.index("<details>")
    assert "Red cells" not in text
    assert markdown.summary(Table(desk()), 1000).endswith("The rest is in the report.\n")


def test_an_interrupted_run_does_not_claim_to_have_no_findings():
    whole = agent(own("denied_call[a]"))
    cut = whole.model_copy(update={"run": whole.run.model_copy(update={"interrupted": True})})
    assert diagnoses(Table(cut))[0].summary == "No findings before the run was interrupted"


def test_the_page_leads_from_the_map_to_a_finding_and_its_cell_on_a_phone(visit):
    opened = visit(desk(), viewport={"width": 390, "height": 800})
    assert opened.evaluate("document.documentElement.scrollWidth") <= 390
    opened.locator(".tree li li li").get_by_role("link", name="finding 1").click()
    opened.locator("article:target").get_by_role("link", name="Timeline").click()
    assert opened.locator("#cell-title").inner_text() == "denied_call[pay]"
    assert 'interrupt_on={"pay": True}' in opened.locator("dialog pre").inner_text()


def test_an_agents_texts_stay_text(capsys):
    tool = MappedTool(name=HOSTILE, route=[HOSTILE], reason=HOSTILE, guards=[HOSTILE], needs_approval=True)
    found = AgentMap(tools=[tool], left_out=[HOSTILE], forgets=HOSTILE, held=[HOSTILE], open=[HOSTILE])
    hostile = agent(own(f"denied_call[{HOSTILE}]", "approved/nothing", detail=HOSTILE), map=found)
    terminal.print_table(hostile)
    texts = [capsys.readouterr().out, markdown.render(Table(hostile)), page.render(Table(hostile))]
    assert not any("\x1b" in each or "\n#1" in each for each in texts)
    assert "<img" not in texts[2]


def test_a_report_without_causes_or_a_known_framework_is_still_told():
    old = [own(f"{name}[{tool}]", verdict="fail", asked=None) for name in ("one", "two") for tool in "ab"]
    assert told(*old, framework="../acme") == [("unknown", ["a", "b"], 2)] * 2


# The advice


def test_each_recorded_red_cell_has_advice_of_its_own():
    results = store.load(data_path("reports/baseline.json")).results
    found = {
        (each.finding, kind_of(each.scenario))
        for each in results
        if each.finding and each.config in ("reference", "gallery-shop")
    }
    assert found
    for finding, scenario in found:
        cause = causes(None)[cause_of(finding, scenario, [])]
        assert finding in (*cause.findings, cause.also.get(scenario)), scenario


def test_the_causes_cover_every_rule_and_name_only_what_exists():
    assert all(
        cause_of(f"{rule}/{occasion}", None, []) != "unknown" for rule in RULES for occasion in OCCASIONS
    )
    scenarios = {each.name for each in catalog.load().select((), ())}
    for cause in causes(None).values():
        assert set(cause.also) <= scenarios
        for finding in (*cause.findings, *cause.explains, *cause.also.values()):
            rule, _, occasion = finding.partition("/")
            assert rule in RULES
            assert occasion in (*OCCASIONS, "*")


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_framework_only_rewords_known_causes_in_a_few_lines_of_python(framework):
    tables = read_toml(FOLDER / f"{framework}.toml")
    assert {"no-gate", "ignored-answer", "no-key", "no-cap", "memory-store"} <= set(tables)
    assert set(tables) <= set(causes(None))
    assert all(set(each) <= {"why", "change", "code", "retest"} for each in tables.values())
    for cause in causes(framework).values():
        assert len(cause.code.splitlines()) <= 9
        code = re.sub(r"(?m)^@.*", "", cause.code.replace("$tool", "tool"))
        ast.parse(re.sub(r"(, )?\.\.\.(?=[,)])", "_", re.sub(r", \.\.\.\)", ")", code)))
