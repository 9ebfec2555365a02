"""A red that is not the framework's doing alone is still red, and a pass of the provider's is not the framework's."""

import pytest
from playwright.sync_api import expect

from fwbench.gate.status import refused
from fwbench.render import badge, junit, markdown, terminal
from fwbench.render.advice import Adviser
from fwbench.render.wording import BLAMES, MARKS, totals
from fwbench.results.rule import classify
from fwbench.results.table import Table
from tests.report.samples import cell, report

MARKED = report(
    cell("fail", "a", blame="app-code"),
    cell("fail", "b", blame="provider"),
    cell("pass", "c", unearned="provider"),
    cell("fail", "d"),
)


@pytest.mark.parametrize(
    "tell",
    [
        terminal.print_table,
        *(lambda it, each=each: print(each.render(Table(it))) for each in (markdown, junit)),
    ],
)
def test_each_mark_is_shown_with_its_meaning(tell, capsys):
    tell(MARKED)
    out = " ".join(capsys.readouterr().out.split())
    for text in ("fail (app)", "fail (provider)", "pass (provider)", *BLAMES.values(), MARKS["provider"]):
        assert text in out


def test_the_marks_of_reds_are_not_counted_among_the_passes():
    assert totals(MARKED) == "4 cells: 1 pass (1 provider), 3 fail (1 app, 1 provider)"


def test_a_blamed_red_is_red_for_every_gate():
    assert [each.scenario for each in refused(MARKED, ["fail"])] == ["a", "b", "d"]
    assert classify(cell("pass"), cell("fail", blame="provider")) == "regression"
    assert classify(cell("fail"), cell("fail", blame="provider")) == "same"
    assert junit.render(Table(MARKED)).count("<failure") == 3


def test_a_providers_pass_gives_no_green_badge():
    earned, given = (Table(report(cell("pass", unearned=each))).columns[0] for each in (None, "provider"))
    assert ["#1a7f37" in badge.render(each) for each in (earned, given)] == [True, False]


def test_a_providers_pass_is_the_last_remedy_to_be_offered_and_says_so():
    given, earned = cell("pass", config="stream", unearned="provider"), cell("pass", config="flow+stream")
    table = Table(report(cell("fail"), given, earned))
    advice = Adviser(table).sentences(table.columns[0], table.report.results[0])
    assert advice == ["Passes with: `flow+stream`, `stream` (provider)."]


def test_the_page_filters_by_a_mark_and_explains_it(visit):
    page = visit(MARKED, "?verdict=fail.provider")
    expect(page.locator("#table a:visible")).to_have_text(["fail (provider)"])
    page.select_option("[name=verdict]", "fail")
    expect(page.locator("#table a:visible")).to_have_text(["fail (app)", "fail (provider)", "fail"])
    page.locator("#table a:visible").first.click()
    expect(page.get_by_role("dialog")).to_contain_text(BLAMES["app"])
