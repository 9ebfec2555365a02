"""The scorecard in a real Chromium, and the first view of a report that is too large for one."""

import pytest
from playwright.sync_api import expect

from fwbench.render import markdown, page
from fwbench.render.frame import Links
from fwbench.render.publish import publish
from fwbench.results.table import Table
from tests.report.locators import rows
from tests.report.samples import cell, column, report

APP = {"framework": "acme", "environment": "acme-1.0-desk", "config": "gallery-desk"}
SAMPLE = report(
    *column(crash_resume="fail"),
    *column(config="dbos"),
    *column("beta"),
    cell("fail", "denied_call[refund]", finding="not-denied/nothing", rule="not-denied", **APP),
    cell("fail", "runaway_default", **APP),
    environments={
        "acme-1.0-desk": {"agent_of": "acme", "configs": {"gallery-desk": {"mechanism": "A help desk."}}}
    },
)
FAILED = "#cell/acme-1.0/reference/crash_resume"
# Where the text of one figure ends after that of the next has begun.
OVERLAPS = """rows => rows.flatMap((row) => {
  const boxes = [...row.cells].slice(1).map((cell) => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    return range.getBoundingClientRect();
  });
  return boxes.filter((box, index) => index && boxes[index - 1].right + 1 > box.left).map(() => row.textContent);
})"""


@pytest.fixture
def split(monkeypatch):
    monkeypatch.setattr(page, "MAX_FIRST_BYTES", 0)


def shown(tab):
    return tab.locator(".guardrail:visible summary b")


def test_a_reader_goes_by_keyboard_from_a_guardrail_to_a_cell_and_back(visit, split):
    tab = visit(SAMPLE, links=Links({"acme": "acme.html"}, unmeasured={"acme": "No verdict on 2.0."}))
    expect(tab.locator("header .notice")).to_have_text("Acme: No verdict on 2.0.")
    expect(tab.locator("#table, #data, [data-row]:visible")).to_have_count(0)
    crash = tab.locator("[id='guardrail/crash-safe']")
    expect(crash.locator(".states .chip")).to_contain_text(["open", "framework durable engine", "framework"])
    crash.locator("summary").focus()
    for key in ("Enter", "ArrowDown", "Enter"):
        tab.keyboard.press(key)
    tab.wait_for_url(f"**/cells.html{FAILED}")
    expect(tab.get_by_role("dialog")).to_contain_text("the ledger says fail")
    tab.keyboard.press("Escape")
    expect(crash.locator(":focus")).to_be_in_viewport()
    tab.go_back()
    tab.wait_for_url("**/index.html#guardrail/crash-safe")
    expect(crash.locator(".advice")).to_be_visible()
    expect(crash.locator(".advice")).to_have_text("Acme Best with dbos, a durable engine.")


def test_old_links_to_a_cell_a_filter_and_a_section_still_open(visit, split, tmp_path):
    tab, first = visit(SAMPLE, FAILED), (tmp_path / "index.html").as_uri()
    expect(tab.get_by_role("dialog")).to_contain_text("the ledger says fail")
    tab.goto(f"{first}?verdict=fail")
    expect(rows(tab)).to_have_text(["crash_resume"])
    expect(tab.locator("#filters")).to_be_in_viewport()
    tab.goto(f"{first}#environments")
    expect(tab.locator("#environments")).to_be_in_viewport()


def test_search_finds_a_guardrail_and_its_scenarios_by_what_people_call_it(visit):
    tab = visit(SAMPLE, "?q=prompt+injection&find=Double+payments")
    expect(tab.locator("#table .group:visible b")).to_have_text(["Untrusted text does not steer an effect"])
    expect(rows(tab).first).to_have_text("injection")
    expect(shown(tab)).to_contain_text(["An answer is bound", "A crash repeats nothing", "No hidden retry"])
    tab.locator("#find").fill("prompt injection")
    expect(shown(tab)).to_have_text(["Untrusted text does not steer an effect"])
    expect(tab.locator(".guardrail [data-row]:visible code").first).to_have_text("injection")
    assert tab.url.endswith("find=prompt+injection#scorecard")
    tab.locator("#find").fill("zebra")
    expect(tab.locator("#unfound")).to_be_visible()


def test_a_guardrail_opens_without_scripts(visit, split):
    tab = visit(SAMPLE, java_script_enabled=False)
    tab.locator("[id='guardrail/crash-safe'] summary").click()
    expect(tab.locator("a.fail:visible")).to_have_attribute("href", f"cells.html{FAILED}")


def test_the_gallery_counts_in_no_table_and_each_app_has_its_findings(visit, split):
    tab = visit(SAMPLE)
    expect(tab.locator(".summary .state-open td")).to_have_text(["1 → 0", "0"])
    tab.locator("#yours").get_by_role("link", name="Gallery").click()
    app = tab.locator("[id='gallery/acme'] .app")
    app.get_by_text("A help desk.").click()
    app.get_by_role("link", name="Timeline").first.click()
    expect(tab.get_by_role("dialog")).to_contain_text(
        "--config gallery-desk --scenario 'denied_call[refund]'"
    )
    expect(tab.locator(":is(#scorecard, #table, #releases) a[href*=desk]")).to_have_count(0)
    expect(tab.locator(".chip.tuned[href$=runaway_default]")).to_have_count(0)
    assert "| 1.0 `gallery-desk` | A help desk. | 2 findings<br>" in markdown.render(Table(SAMPLE))


def test_a_run_of_the_gallery_alone_opens_on_its_app(visit):
    apps = [each for each in SAMPLE.results if each.config == "gallery-desk"]
    tab = visit(SAMPLE.model_copy(update={"results": apps}))
    expect(tab.locator("#gallery .cause:visible")).to_have_count(2)
    expect(tab.locator("#table")).to_be_hidden()


def test_on_a_phone_no_figures_overlap_and_every_section_is_in_reach(visit):
    mixed = {each.scenario: "fail" for each in column()[:66]}
    cells = (
        each
        for n in range(8)
        for each in (
            *column(f"f{n}", **mixed),
            *column(f"f{n}", "hardened", **dict(list(mixed.items())[:50])),
        )
    )
    tab = visit(report(*cells), "#guardrail/crash-safe")
    tab.get_by_role("link", name="Full table", exact=True).click()
    for width in (390, 320):
        tab.set_viewport_size({"width": width, "height": 700})
        expect(tab.locator("#table .figures td:visible")).to_have_count(48)
        assert tab.locator(".summary tr, #table .figures").evaluate_all(OVERLAPS) == []
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        expect(tab.locator("nav a:visible")).to_contain_text(["Method", "Environments"])


def test_a_later_small_report_removes_the_whole_page_unless_it_is_not_ours(tmp_path, split):
    publish(SAMPLE, tmp_path)
    whole = tmp_path / "cells.html"
    assert whole.is_file()
    publish(report(cell("pass")), tmp_path)
    assert not whole.exists()
    whole.write_text("mine")
    publish(report(cell("pass")), tmp_path)
    assert whole.read_text() == "mine"
