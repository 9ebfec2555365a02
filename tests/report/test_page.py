"""The HTML report in a real Chromium."""

import pytest
from playwright.sync_api import expect

from fwbench.render.frame import Links
from fwbench.render.wording import MARKS, VERDICTS, printable
from fwbench.results.schema import Configuration
from tests.report.locators import rows, totals
from tests.report.samples import HOSTILE, MARKED, cell, hostile, large, report, swept

SAMPLE = report(
    cell("pass", "crash_resume", "1.9"),
    cell("fail", "crash_resume", "1.10", notes=["the key was not stable"]),
    cell("pass", "crash_resume", "1.10", config="durable"),
    cell("pass", "denied_call", "1.10"),
    cell("pass", "crash_resume", framework="beta"),
    cell("pass", "denied_call", framework="beta"),
)
FAILED = "#cell/acme-1.10/reference/crash_resume"


def test_a_cell_opens_on_its_timelines_its_remedy_and_its_command(visit):
    page = visit(SAMPLE)
    page.locator("#table").locator("a.fail").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("[data-variant=attack] [data-kind=effect]")).to_have_count(2)
    expect(dialog.locator("[data-variant=control] [data-kind=effect]")).to_have_count(1)
    for text in (
        "the key was not stable",
        "pass in 1.9",
        "acme==1.10 --config reference --scenario crash_resume",
    ):
        expect(dialog).to_contain_text(text)
    assert page.url.endswith(FAILED)
    dialog.get_by_role("link", name="durable").click()
    expect(dialog).to_contain_text("The durable gate.")
    page.go_back()
    expect(dialog).to_contain_text("The reference gate.")
    page.go_back()
    expect(dialog).to_be_hidden()


@pytest.mark.parametrize(
    ("link", "text"),
    [
        (FAILED, "the ledger says fail"),
        ("#cell/a/b/c", "No such cell"),
        ("#cell/acme-1.9.5/reference/crash_resume", "of the next release that it has"),
        ("#cell/acme-1.11/reference/crash_resume", "No such cell"),
    ],
)
def test_a_link_opens_its_cell(visit, link, text):
    page = visit(SAMPLE, link)
    expect(page.get_by_role("dialog")).to_contain_text(text)
    page.get_by_role("button", name="Close").click()
    page.wait_for_url("**/index.html")


def test_filters_narrow_the_table_and_survive_a_reload(visit):
    page = visit(SAMPLE)
    page.get_by_role("searchbox").fill("DENIED")
    expect(rows(page)).to_have_text(["denied_call"])
    page.reload()
    expect(rows(page)).to_have_text(["denied_call"])
    page.get_by_role("button", name="Clear").click()
    expect(rows(page)).to_have_count(2)
    page.select_option("[name=verdict]", "fail")
    expect(rows(page)).to_have_text(["crash_resume"])
    page.select_option("[name=framework]", "beta")
    expect(page.locator("#shown")).to_have_text("0 of 2 scenarios")
    expect(page.locator("article:visible h3")).to_have_text(["Beta"])


def test_the_table_can_be_used_by_keyboard_alone(visit):
    page = visit(SAMPLE)
    page.get_by_role("link", name="How", exact=True).focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("Beta 1.0")
    page.keyboard.press("Escape")
    expect(page.locator(":focus")).to_have_attribute("href", "#cell/beta-1.0/reference/crash_resume")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Tab")
    expect(page.locator("#table :focus")).to_have_count(0)


def test_the_strip_marks_the_release_that_changed(visit):
    stops = visit(SAMPLE).locator("article[data-framework=acme] .strip > li")
    expect(stops.locator("> b")).to_have_text(["1.9", "1.10"])
    expect(stops.nth(0).get_by_role("link")).to_have_count(0)
    expect(stops.nth(1).get_by_role("link")).to_contain_text("regression: pass → fail")


def test_the_strip_does_not_call_a_pass_under_a_race_a_fix(visit):
    page = visit(report(cell("fail"), cell("pass", version="2.0", known_race=True)))
    expect(page.locator(".strip a")).to_contain_text("change: fail → pass (race)")


def test_hostile_text_stays_text(visit):
    page = visit(hostile())
    page.locator("#table a.chip").click()
    expect(page.locator(".finding")).to_contain_text(printable(HOSTILE).replace("`", ""))
    expect(page.locator(".timeline span")).to_have_text(printable(HOSTILE))
    expect(page.locator("img, [onerror], a[href^=javascript]")).to_have_count(0)
    expect(page.locator("script")).to_have_count(5)


def test_eight_frameworks_fit_a_phone_and_verdicts_differ_by_more_than_colour(visit):
    page = visit(large(frameworks=8, releases=4, scenarios=6), viewport={"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    sign = "chip => getComputedStyle(chip, '::before').content"
    signs = {page.locator(f".legend .{name.replace('/', '')}").first.evaluate(sign) for name in VERDICTS}
    assert len(signs) == len(VERDICTS)


@pytest.mark.parametrize("width", [375, 1300])
def test_each_kind_of_pass_has_its_own_sign_and_the_totals_tell_whose_it_is(visit, width):
    page = visit(MARKED, viewport={"width": width, "height": 700})
    sign = "chips => chips.map(chip => getComputedStyle(chip, '::before').content)"
    signs = page.locator("#table a.chip").evaluate_all(sign)
    assert len(set(signs)) == 4
    assert set(signs) <= set(page.locator(".legend .chip").evaluate_all(sign))
    for state in ("framework", "app", "open"):
        expect(totals(page, state)).to_have_text(["1"])


def test_a_pass_carries_only_the_warnings_that_concern_it(visit):
    page = visit(MARKED, "#cell/acme-1.0/reference/earned")
    expect(page.locator(".finding")).not_to_contain_text("race")
    page.evaluate("location.hash = '#cell/acme-1.0/reference/race'")
    expect(page.locator(".finding small")).to_have_text([MARKS["race"], MARKS["app"]])


@pytest.mark.parametrize("width", [360, 700, 1000, 1260])
def test_sixteen_columns_and_long_names_fit_the_screen(visit, width):
    page = visit(swept(frameworks=8, scenarios=2), viewport={"width": width, "height": 700})
    page.locator(".variations > summary").first.click()
    expect(page.locator("#table tbody tr").last.locator("a:visible")).to_have_count(16)
    expect(page.locator(".variations .chip:visible")).to_have_text(["pass scenario_0"])
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_framework_filter_keeps_both_of_its_columns(visit):
    page = visit(swept(frameworks=2, scenarios=1), "?framework=framework1")
    expect(page.locator("#table .pairs th:visible")).to_have_text(["Framework1 1.0"])
    expect(page.locator("#table a.chip:visible")).to_have_text(["fail", "pass"])


def test_a_link_may_name_its_features_in_any_order(visit):
    page = visit(report(cell("fail", config="a+b")), "#cell/acme-1.0/b+a/denied_call")
    expect(page.get_by_role("dialog")).to_contain_text("the ledger says fail")


def test_an_older_release_links_to_the_remedy_in_a_later_one(visit):
    content = report(cell("fail"), cell("fail", version="2.0"), cell("pass", version="2.0", config="guard"))
    dialog = visit(content, "#cell/acme-1.0/reference/denied_call").get_by_role("dialog")
    expect(dialog.locator(".body > *").first).to_contain_text("the ledger says fail")
    expect(dialog.locator("dt:text('What helps') + dd")).to_contain_text(
        "No remedy was tried here. In release 2.0"
    )
    dialog.get_by_role("link", name="guard").click()
    expect(dialog).to_contain_text("Without this configuration it does not pass: reference (fail)")


def test_a_flaky_cell_opens_on_the_repeat_that_failed(visit):
    twice, once = cell("fail").cases
    passed = once.model_copy(update={"variant": "attack", "verdict": "pass"})
    cases = [passed, passed, twice.model_copy(update={"verdict": "fail"})]
    page = visit(report(cell("flaky", tally={"pass": 2, "fail": 1}, cases=cases)))
    page.locator("#table a.chip").click()
    expect(page.locator(".case[open] summary")).to_have_text(
        "fail: 2 effects from 2 attempts, exit -9 (killed), 0 (1 of 3 repeats)"
    )


def test_back_and_forward_keep_the_address_and_the_view_in_step(visit):
    page = visit(SAMPLE)
    page.get_by_role("link", name="Method").click()
    page.locator("#table a.fail").click()
    page.get_by_role("dialog").get_by_role("link", name="durable").click()
    page.keyboard.press("Escape")
    page.wait_for_url("**/index.html#method")
    page.get_by_role("searchbox").fill("denied")
    page.go_back()
    page.wait_for_url("**/index.html")  # One press is enough: the closed cells left no steps behind.
    expect(rows(page)).to_have_count(2)
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.go_forward()
    expect(rows(page)).to_have_text(["denied_call"])


def test_closing_does_not_reopen_the_cell_that_a_link_had_opened(visit):
    page = visit(SAMPLE, FAILED)
    page.get_by_role("dialog").get_by_role("link", name="durable").click()
    page.get_by_role("button", name="Close").click()
    page.wait_for_url("**/index.html")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_only_a_press_on_the_backdrop_closes_a_cell(visit):
    page = visit(SAMPLE, FAILED)
    page.locator(".finding").hover()
    page.mouse.down()
    page.mouse.move(2, 2)
    page.mouse.up()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.get_by_role("dialog")).to_be_visible()
    page.mouse.click(2, 2)
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_search_finds_what_went_wrong_and_an_empty_table_says_why(visit):
    page = visit(
        report(cell("fail", "a", detail="ran twice"), cell("fail", "b", detail="after the time-out"))
    )
    for word, found in (("twice", ["a"]), ("timeout", ["b"]), ("zebra", [])):
        page.get_by_role("searchbox").fill(word)
        expect(rows(page)).to_have_text(found)
        expect(page.locator("#empty")).to_be_visible(visible=not found)


def test_an_unknown_filter_in_a_link_is_named(visit):
    page = visit(SAMPLE, "?framework=gone&q=denied")
    expect(page.locator("#notice")).to_contain_text("no framework “gone”")
    expect(rows(page)).to_have_text(["denied_call"])


@pytest.mark.parametrize("verdict", ["broken", "skipped", "error"])
def test_a_cell_without_cases_opens_on_its_reason(visit, verdict):
    page = visit(report(cell(verdict, cases=[]), cell("pass", "other")))
    expect(totals(page, "open")).to_have_text([str(int(verdict == "broken"))])
    page.select_option("[name=verdict]", verdict)
    expect(page.locator("#table a.chip:visible")).to_have_text([verdict])
    page.locator("#table a.chip:visible").click()
    expect(page.locator(".finding")).to_have_text(f"{verdict}the ledger says {verdict}{VERDICTS[verdict]}")
    expect(page.locator(".timeline")).to_have_count(0)
    expect(page.locator("dt:text('What helps')")).to_have_count(int(verdict == "broken"))


def test_the_theme_follows_the_system_and_a_switch_is_remembered(visit):
    page = visit(SAMPLE, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 22)")
    page.get_by_role("button", name="Theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 244)")


def test_the_table_can_be_read_without_scripts(visit):
    page = visit(SAMPLE, java_script_enabled=False)
    expect(page.locator("#table a.chip")).to_have_text(["pass", "pass", "fail", "pass"])
    expect(page.locator("input:visible, select:visible, button:visible")).to_have_count(0)


def test_a_page_of_ten_thousand_results_is_small_and_works(visit, tmp_path):
    page = visit(large(frameworks=8, releases=13, scenarios=100), "?q=scenario_99")
    assert (tmp_path / "index.html").stat().st_size < 400 * 10_400
    expect(rows(page)).to_have_count(1)
    page.locator("#table a.chip:visible").first.click()
    expect(page.locator(".timeline")).to_have_count(2)


def test_the_table_is_grouped_by_guardrail_or_else_by_suite(visit):
    page = visit(report(*(cell("pass", name) for name in ("mine_a", "crash_resume", "denied_call"))))
    groups = ["The gate holds", "A crash repeats nothing and loses nothing", "mine"]
    expect(page.locator("#table .group b")).to_have_text(groups)
    expect(rows(page)).to_have_text(["denied_call", "crash_resume", "mine_a"])


def test_the_totals_of_every_table_are_those_of_the_rows_that_are_shown(visit):
    cells = [cell("fail", "a"), cell("pass", "b"), cell("fail", "c"), cell("pass", "a", framework="beta")]
    page = visit(report(*cells, threats={"a": "accident", "b": "model", "c": "model"}))
    expect(totals(page, "open")).to_have_text(["2", "0"])
    page.select_option("[name=threat]", "accident")
    expect(totals(page, "open")).to_have_text(["1", "0"])
    expect(totals(page, "framework")).to_have_text(["0", "1"])
    expect(page.locator("#releases [data-state=open] td")).to_have_text(["1", "0"])
    page.select_option("[name=framework]", "beta")
    expect(totals(page, "framework")).to_have_text(["1"])


def test_an_address_that_is_shared_after_filtering_opens_at_the_table(visit):
    page = visit(large(frameworks=2, releases=1, scenarios=40))
    page.get_by_role("link", name="Environments").click()
    page.get_by_role("searchbox").fill("scenario")
    page.wait_for_url("**/*q=scenario*")
    shared = page.url
    page.goto("about:blank")
    page.goto(shared)
    expect(page.locator("#filters")).to_be_in_viewport()


def test_a_crash_comes_before_its_cause_and_is_marked_even_without_a_timeline(visit):
    recorded = [case.model_copy(update={"timeline": []}) for case in cell("fail").cases]
    content = report(cell("fail", "crash_resume", cases=recorded, cause="It starts over."))
    page = visit(content, "#cell/acme-1.0/reference/crash_resume")
    expect(page.locator("[data-variant=attack] li b")).to_have_text(["kill", "effect", "effect"])
    expect(page.locator("[data-variant=control] li b")).to_have_text(["effect"])
    assert (
        page.locator(".timeline").last.bounding_box()["y"]
        < page.locator("dialog dd").first.bounding_box()["y"]
    )


def test_a_pass_names_the_setting_that_decides_it(visit):
    configs = {
        "hardened": Configuration(mechanism="", features=["stream", "validator"]),
        "async": Configuration(mechanism="", restores_defaults=True),
    }
    cells = [cell("fail", config=name) for name in ("reference", "async", "stream")]
    cells += [cell("pass", config=name) for name in ("hardened", "validator", "other")]
    content = report(*cells, environments={"acme-1.0": {"configs": configs}})
    page = visit(content, "#cell/acme-1.0/hardened/denied_call")
    expect(page.locator("dt:text('Depends on') + dd a")).to_have_text(["validator"])


@pytest.mark.parametrize("width", [390, 992, 1280])
def test_the_focus_never_hides_under_the_sticky_heading(visit, width):
    content = large(frameworks=2, releases=1, scenarios=40)
    titled = [each.model_copy(update={"title": "A name of many words " * 3}) for each in content.environments]
    page = visit(
        content.model_copy(update={"environments": titled}), viewport={"width": width, "height": 500}
    )
    page.locator("#table a.chip").last.focus()
    for _ in range(8):
        page.keyboard.press("ArrowUp")
        heading = page.locator("#table thead").bounding_box()
        assert page.locator(":focus").bounding_box()["y"] >= heading["y"] + heading["height"]


def test_a_double_click_on_a_cell_does_not_press_what_opens_under_it(visit):
    page = visit(SAMPLE)
    page.locator("#table a.fail").click()
    page.get_by_role("button", name="Close").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.get_by_role("dialog")).to_be_visible()
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_red_cell_gives_its_cause_first_and_then_the_whole_mechanism(visit):
    configs = {"reference": Configuration(mechanism="A gate asks. A store outlives a crash.")}
    cells = cell("fail", "crash_resume", cause="It starts over."), cell("pass", "denied_call")
    page = visit(report(*cells, environments={"acme-1.0": {"configs": configs}}))
    page.locator("#table a.fail").click()
    expect(page.locator("dialog dd").first).to_have_text("It starts over.")
    told = page.locator("dt:text('Mechanism') + dd p:visible")
    expect(told).to_have_text([configs["reference"].mechanism])


def test_a_remedy_from_the_baseline_is_text_and_says_why(visit):
    baseline = report(cell("pass", config="guard"))
    page = visit(report(cell("fail")), "#cell/acme-1.0/reference/denied_call", baseline)
    helps = page.locator("dt:text('What helps') + dd")
    expect(helps).to_contain_text("Passes with: guard (from the baseline)")
    expect(helps).to_contain_text("they do not open")
    expect(helps.locator("a, .chip")).to_have_count(0)


def test_nothing_helps_is_told_from_not_tried(visit):
    page = visit(report(cell("fail", "a"), cell("fail", "a", config="guard"), cell("fail", "b")))
    for scenario, text in (("a", "Nothing measured helps (1 other"), ("b", "No remedy was tried here.")):
        page.evaluate(f"location.hash = '#cell/acme-1.0/reference/{scenario}'")
        expect(page.locator("dt:text('What helps') + dd")).to_contain_text(text)


def test_the_page_explains_its_terms_where_they_are_met_and_says_how_to_get_fwbench(visit):
    page = visit(report(cell("fail", framework="agentl")), "#cell/agentl-1.0/reference/denied_call")
    expect(page.get_by_role("dialog")).to_contain_text("exit -9 (killed)")
    expect(page.get_by_role("dialog")).to_contain_text("reference. The configuration that the others")
    expect(page.locator(".intro")).to_contain_text("AGENT-L is a small language")
    expect(page.locator("#get")).to_contain_text("pip install .")


def test_in_a_site_the_page_links_to_the_other_pages_and_the_feed(visit):
    page = visit(
        SAMPLE, links=Links({"beta": "beta.html"}, "feed.xml", files=(), repository="https://example.org/a/b")
    )
    expect(page.locator(".pages a")).to_have_attribute("href", "beta.html")
    expect(page.locator("#get a")).to_have_attribute("href", "https://example.org/a/b")
    expect(page.locator("link[rel=alternate]")).to_have_attribute("href", "feed.xml")
    expect(page.locator("a[href='report.json']")).to_have_count(0)


def test_a_report_without_cells_opens(visit):
    expect(visit(report()).locator("#shown")).to_have_text("0 of 0 scenarios")
