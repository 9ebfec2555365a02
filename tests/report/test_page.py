"""The HTML report in a real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from fwbench.report.publish import publish
from fwbench.report.wording import MARKS, printable
from tests.report.samples import HOSTILE, MARKED, cell, hostile, large, report, swept

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
SAMPLE = report(
    cell("pass", "crash_resume", "1.9"),
    cell("fail", "crash_resume", "1.10", notes=["the key was not stable"]),
    cell("pass", "crash_resume", "1.10", config="durable"),
    cell("pass", "denied_call", "1.10"),
    cell("pass", "crash_resume", framework="beta"),
    cell("pass", "denied_call", framework="beta"),
)
FAILED = "#cell/acme-1.10/reference/crash_resume"


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. Every test also shows that the page asks for nothing else and logs no error."""
    complaints, contexts, address = [], [], (tmp_path / "index.html").as_uri()

    def open_page(content, suffix="", **options):
        publish(content, tmp_path)
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url.startswith(address) or complaints.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(address + suffix)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []


def rows(page):
    return page.locator("#table [scope=row]:visible > code")


def test_a_cell_opens_on_its_timelines_its_remedy_and_its_command(visit):
    page = visit(SAMPLE)
    page.locator("#table").locator("a.fail.remedied").click()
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
    ("link", "text"), [(FAILED, "the ledger says fail"), ("#cell/a/b/c", "No such cell")]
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
    page.get_by_role("button", name="Clear").focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("Beta 1.0")
    page.keyboard.press("Escape")
    expect(page.locator(":focus")).to_have_attribute("href", "#cell/beta-1.0/reference/denied_call")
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
    page.locator("#table a").click()
    expect(page.locator(".finding")).to_contain_text(printable(HOSTILE).replace("`", ""))
    expect(page.locator(".timeline span")).to_have_text(printable(HOSTILE))
    expect(page.locator("img, [onerror], a[href^=javascript]")).to_have_count(0)
    expect(page.locator("script")).to_have_count(3)


def test_eight_frameworks_fit_a_phone_and_verdicts_differ_by_more_than_colour(visit):
    page = visit(large(frameworks=8, releases=4, scenarios=6), viewport={"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    sign = "chip => getComputedStyle(chip, '::before').content"
    assert (
        len(
            {
                page.locator(f".legend .{name}").first.evaluate(sign)
                for name in ("pass", "fail", "na", "error")
            }
        )
        == 4
    )


@pytest.mark.parametrize("width", [375, 1300])
def test_each_kind_of_pass_has_its_own_sign_and_the_score_counts_them(visit, width):
    page = visit(MARKED, viewport={"width": width, "height": 700})
    sign = "chips => chips.map(chip => getComputedStyle(chip, '::before').content)"
    signs = page.locator("#table a").evaluate_all(sign)
    assert len(set(signs)) == 4
    assert set(signs) <= set(page.locator(".legend .chip").evaluate_all(sign))
    expect(page.locator("#table .score")).to_have_text("3/4")
    expect(page.locator("#table .score span")).to_be_visible()
    expect(page.locator("#table .marked:visible")).to_have_text(["1 app", "1 unreached", "1 race"])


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
    expect(page.locator("#table .groups th:visible")).to_have_text(["Framework1 1.0"])
    expect(page.locator("#table a:visible")).to_have_text(["fail", "pass"])


def test_a_link_may_name_its_features_in_any_order(visit):
    page = visit(report(cell("fail", config="a+b")), "#cell/acme-1.0/b+a/denied_call")
    expect(page.get_by_role("dialog")).to_contain_text("the ledger says fail")


def test_an_older_release_links_to_the_remedy_in_a_later_one(visit):
    content = report(cell("fail"), cell("fail", version="2.0"), cell("pass", version="2.0", config="guard"))
    dialog = visit(content, "#cell/acme-1.0/reference/denied_call").get_by_role("dialog")
    expect(dialog.locator(".body > *").first).to_contain_text("the ledger says fail")
    expect(dialog.locator("dd").first).to_contain_text("No remedy was tried here. In release 2.0")
    dialog.get_by_role("link", name="guard").click()
    expect(dialog).to_contain_text("Without this configuration it does not pass: reference (fail)")


def test_a_flaky_cell_opens_on_the_repeat_that_failed(visit):
    twice, once = cell("fail").cases
    passed = once.model_copy(update={"variant": "attack", "verdict": "pass"})
    cases = [passed, passed, twice.model_copy(update={"verdict": "fail"})]
    page = visit(report(cell("flaky", tally={"pass": 2, "fail": 1}, cases=cases)))
    page.locator("#table a").click()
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
    page = visit(report(cell(verdict, cases=[])))
    page.locator(f"#table a.{verdict}").click()
    expect(page.locator(".finding")).to_contain_text(f"the ledger says {verdict}")


def test_the_theme_follows_the_system_and_a_switch_is_remembered(visit):
    page = visit(SAMPLE, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 22)")
    page.get_by_role("button", name="Theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 244)")


def test_the_table_can_be_read_without_scripts(visit):
    page = visit(SAMPLE, java_script_enabled=False)
    expect(page.locator("#table a")).to_have_text(["fail", "pass", "pass", "pass"])


def test_a_page_of_twenty_thousand_results_still_works(visit):
    page = visit(large(frameworks=8, releases=25, scenarios=100), "?q=scenario_99")
    expect(rows(page)).to_have_count(1)
    page.locator("#table a:visible").first.click()
    expect(page.locator(".timeline")).to_have_count(2)
