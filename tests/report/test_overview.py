"""The one-page summary of the baseline."""

from fwbench.render import overview
from fwbench.results.table import Table
from tests.report.samples import cell, column, report


def page(*cells):
    return overview.render(Table(report(*cells)))


def row(text, start):
    [line] = [each for each in text.splitlines() if each.startswith(f"| {start}")]
    return line.removesuffix(" |").split(" | ")[1:]


def test_it_leads_with_the_scorecard_and_each_guardrail_opens_into_its_scenarios():
    guarded = column(
        config="guard", denied_call={"verdict": "pass", "unearned": "app-code"}, lost_reply="fail"
    )
    text = page(*column(denied_call="fail"), *guarded)
    assert row(text, "**open**") == ["1 → 0"]
    assert row(text, "[The gate holds](#the-gate-holds)")[0].endswith("red) → app")
    assert row(text, "[`denied_call`]") == ["**fail** → pass (app)"]
    assert "- **Acme.** Best with `guard`. That turns red: `lost_reply`." in text
    assert "- Needs your code or the provider: The gate holds." in text


def test_only_a_change_between_a_sure_pass_and_red_is_named_between_pins():
    old = {"worse": "pass", "better": "broken", "lucky": "fail", "gone": "fail", "edited": "pass"}
    text = page(
        *(cell(verdict, name) for name, verdict in old.items()),
        cell("fail", "worse", "2.0"),
        cell("pass", "better", "2.0", unearned="unreached"),
        cell("pass", "lucky", "2.0", known_race=True),
        cell("n/a", "gone", "2.0"),
        cell("fail", "edited", "2.0", digest="d2"),
    )
    assert row(text, "Acme 1.0 to 2.0") == ["`worse`", "`better` (unreached)", "2"]
