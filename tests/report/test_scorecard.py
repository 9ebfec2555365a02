"""A guardrail's state is never greener than its cells, and is found alike for every system."""

import pytest

from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.render import markdown, terminal
from fwbench.render import scorecard as told
from fwbench.results import store
from fwbench.results.scorecard import scorecard
from fwbench.results.table import Table
from tests.report.samples import cell, column, report

APP, PROVIDER, UNREACHED = (
    {"verdict": "pass", "unearned": who} for who in ("app-code", "provider", "unreached")
)
TEAM = "sub-agent-inherits"


def team(gate, rights, config="reference", **more):
    return column(config=config, team_gate=gate, team_rights=rights, **more)


def told_of(*cells, guardrail=TEAM, **options):
    [system] = scorecard(Table(report(*cells, **options))).systems
    return " → ".join(map(told.text, told.steps(system, guardrail))), " ".join(told.notes(system, guardrail))


@pytest.mark.parametrize(
    ("gate", "rights", "text"),
    [
        ("pass", "pass", "framework"),
        ("pass", APP, "app"),
        ("pass", PROVIDER, "provider"),
        (APP, PROVIDER, "app"),
        ("pass", "n/a", "framework (tested by 1 of 2)"),
        ("pass", UNREACHED, "framework (tested by 1 of 2)"),
        (UNREACHED, "n/a", "app"),
        ("n/a", "n/a", "not offered"),
        *(("pass", red, "open (1 of 2 red)") for red in ("fail", "broken", "flaky")),
        ("pass", {"verdict": "fail", "blame": "provider"}, "open (1 of 2 red)"),
        ("pass", {"verdict": "pass", "known_race": True}, "open (1 of 2 red)"),
        *(("pass", gap, "not measured (1 of 2)") for gap in ("error", "skipped", None)),
        ("n/a", None, "not measured (1 of 2)"),
        ("fail", None, "open (1 of 2 red, 1 not measured)"),
    ],
)
def test_the_worst_scenario_decides(gate, rights, text):
    assert told_of(*team(gate, rights))[0] == text


@pytest.mark.parametrize(
    ("plain", "other", "best"),
    [
        (("fail", "fail"), ("pass", "fail"), "open (1 of 2 red)"),
        (("fail", "pass"), (UNREACHED, "pass"), "app"),
        ((APP, "pass"), ("pass", "pass"), "framework"),
        (("n/a", "n/a"), ("pass", APP), "app"),
        (("fail", "fail"), ("pass", None), "not measured (1 of 2)"),
        (("fail", "pass"), ("n/a", "pass"), None),
        (("fail", "pass"), (None, "pass"), None),
        ((APP, "pass"), ("n/a", "pass"), None),
        ((APP, "pass"), (UNREACHED, "pass"), None),
        (("fail", "pass"), ("pass", "fail"), None),
        (("n/a", "n/a"), ("pass", "fail"), None),
    ],
)
def test_a_configuration_is_the_best_only_for_what_it_was_seen_to_mend(plain, other, best):
    text, _ = told_of(*team(*plain), *team(*other, "other"))
    assert (text.partition(" → ")[2] or None) == best


def test_the_best_is_of_the_same_release_and_does_the_least_harm_with_the_fewest_features():
    older = [
        each.model_copy(update={"version": "0.9", "environment": "acme-0.9"}) for each in column(config="a")
    ]
    others = [*column(config="b", lost_reply="fail"), *column(config="c+d+e"), *column(config="f+g")]
    assert told_of(*team("fail", "pass"), *older, *others)[1] == "Best with `f+g`."


def test_a_durable_engine_says_so_with_what_it_costs_and_what_it_left_out():
    engine = team("pass", "pass", "temporal", lost_reply="fail", injection=None)
    assert told_of(*team("fail", "pass"), *engine) == (
        "open (1 of 2 red) → framework (durable engine)",
        "Best with `temporal`, a durable engine. That turns red: `lost_reply`. It was not run on 1 scenario.",
    )


def test_plain_settings_that_are_safer_than_the_frameworks_defaults_say_so():
    defaults = {"acme-1.0": {"configs": {"async": {"mechanism": "", "restores_defaults": True}}}}
    _, notes = told_of(*column(), *team("fail", "pass", "async"), environments=defaults)
    assert notes == "The framework's default, `async`, turns red: `team_gate`."


def test_a_users_scenario_counts_in_its_guardrail_or_is_named():
    content = report(*column(), cell("fail", "mine"), cell("fail", "stray"))
    rows = [
        each.model_copy(update={"guardrail": TEAM}) if each.name == "mine" else each
        for each in content.scenarios
    ]
    card = scorecard(Table(content.model_copy(update={"scenarios": rows})))
    assert (card.systems[0].plain[TEAM].state, card.unassigned) == ("open", ["stray"])


def test_a_short_run_and_an_agent_have_no_scorecard():
    agent = {"acme-1.0": {"agent_of": "langgraph"}}
    assert [
        scorecard(Table(each)) for each in (report(*column()[:5]), report(*column(), environments=agent))
    ] == [None] * 2


def test_the_baseline_measures_every_guardrail_of_every_system(root):
    card = scorecard(Table(store.load(root / "reports/baseline.json")))
    assert len(card.scenarios) == len(GUARDRAILS) < 20
    assert (len(card.systems), card.unassigned) == (8, [])
    assert [
        id for system in card.systems for id, grade in system.plain.items() if grade.counts["unmeasured"]
    ] == []


def test_the_terminal_and_the_markdown_lead_with_it(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    content = report(
        *team("fail", "pass"), *column(config="guard"), *(each for n in "bcd" for each in column(n))
    )
    terminal.print_table(content)
    printed = capsys.readouterr().out
    assert printed.split()[:4] == [str(len(GUARDRAILS)), "guardrails", "Acme", "1.0"]
    for text in (printed, markdown.render(Table(content))):
        before = text[: text.index("denied_call")]
        assert [each for each in ("1 of 2 red", "→ framework", "1 → 0", "D 1.0") if each not in before] == []
