"""Ticked scenarios put the systems of the HTML report in order, in a real Chromium."""

from playwright.sync_api import expect

from tests.report.locators import rows, totals
from tests.report.samples import cell, report


def systems(page):
    return page.locator("#table .pairs b")


def places(page):
    return page.locator("#table .place:not(:empty):visible")


def tick(page, name):
    return page.get_by_role("checkbox", name=name, exact=True)


def rivals(**verdicts):
    """For each framework, the verdicts of `reference` and then of `hardened` on the scenarios `x_a` and `x_b`."""
    keys = [(config, scenario) for config in ("reference", "hardened") for scenario in ("x_a", "x_b")]
    cells = (
        cell(verdict, scenario, framework=name, config=config)
        for name, own in verdicts.items()
        for (config, scenario), verdict in zip(keys, own.split(), strict=False)
    )
    return report(*cells)


RIVALS = rivals(acme="pass fail pass fail", beta="fail fail pass pass", gamma="fail pass")


def test_ticks_put_the_systems_in_order_and_each_cell_moves_with_its_system(visit):
    page = visit(RIVALS)
    expect(places(page)).to_have_count(0)
    before = tick(page, "x_b").bounding_box()
    tick(page, "x_b").check()
    assert tick(page, "x_b").bounding_box()["y"] == before["y"]
    expect(systems(page)).to_have_text(["Beta", "Gamma", "Acme"])
    expect(places(page)).to_have_text(["1st", "1st", "3rd"])
    expect(totals(page, "framework")).to_have_text(["0", "1", "1", "0", "0"])
    expect(totals(page, "open")).to_have_text(["1", "0", "0", "1", "1"])
    expect(page.locator("#table .counted")).to_have_text("(1 ticked)")
    links = page.locator("#table [data-row='0'] a").evaluate_all("all => all.map(each => each.hash)")
    assert [each.split("/")[1] for each in links] == [*["beta-1.0"] * 2, "gamma-1.0", *["acme-1.0"] * 2]
    page.select_option("[name=by]", "reference")
    expect(systems(page)).to_have_text(["Gamma", "Acme", "Beta"])
    page.select_option("[name=framework]", "beta")
    expect(page.locator("#table a.chip:visible")).to_have_text(["fail", "pass", "fail", "pass"])
    page.get_by_role("button", name="Untick all").click()
    expect(systems(page)).to_have_text(["Acme", "Beta", "Gamma"])
    expect(places(page)).to_have_count(0)


def test_only_a_pass_that_a_system_earned_moves_it_ahead(visit):
    kinds = {
        "absent": {"verdict": "n/a"},
        "racing": {"verdict": "pass", "known_race": True},
        "unreached": {"verdict": "pass", "unearned": "unreached"},
        "skipped": {"verdict": "skipped"},
        "failing": {"verdict": "fail"},
        "helped": {"verdict": "pass", "unearned": "app-code"},
    }
    cells = [cell(scenario=each, framework=name, **kind) for name, kind in kinds.items() for each in "ab"]
    cells += [cell("pass", "c", framework="unmeasured")]
    cells += [cell("pass", "a", framework="earned"), cell("fail", "b", framework="earned")]
    page = visit(report(*cells), "?tick=a&tick=b")
    expect(page.locator("#table .name b").first).to_have_text("Earned")
    expect(page.locator("#table .name b").nth(1)).to_have_text("Helped")
    expect(places(page)).to_have_text(["1st", "2nd", *["3rd"] * 4, "7th", "7th"])
    expect(totals(page, "open")).to_have_text(["1", *["0"] * 5, "2", "2"])
    expect(page.locator("#ordering")).to_contain_text("counts for nothing: n/a")


def test_ticks_live_in_the_address_and_outlast_the_filters(visit):
    page = visit(RIVALS)
    page.get_by_role("link", name="Method").click()
    tick(page, "x_b").check()
    page.select_option("[name=verdict]", "ticked")
    assert page.url.endswith("?verdict=ticked&tick=x_b#table")
    page.reload()
    expect(rows(page)).to_have_text(["x_b"])
    page.get_by_role("button", name="Clear").click()
    page.wait_for_url("**/index.html?tick=x_b#table")
    expect(systems(page)).to_have_text(["Beta", "Gamma", "Acme"])
    page.go_back()
    expect(tick(page, "x_b")).not_to_be_checked()
    expect(systems(page)).to_have_text(["Acme", "Beta", "Gamma"])


def test_the_box_of_a_group_ticks_the_rows_that_are_shown(visit):
    page = visit(RIVALS, "?q=x_b")
    tick(page, "All of x").check()
    assert page.url.endswith("?q=x_b&tick=x_b#table")
    page.get_by_role("button", name="Clear").click()
    expect(tick(page, "All of x")).to_have_js_property("indeterminate", True)


def test_a_scenario_can_be_ticked_by_keyboard(visit):
    page = visit(RIVALS)
    page.locator("#table a.chip").first.focus()
    for key in ("ArrowLeft", "ArrowDown", "Space", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_attribute("href", "#cell/beta-1.0/reference/x_b")


def test_an_unknown_tick_in_a_link_is_named(visit):
    page = visit(RIVALS, "?tick=gone&tick=x_a")
    expect(page.locator("#notice")).to_contain_text("no scenario “gone”")
    expect(page.locator("#order")).to_contain_text("1 ticked")
