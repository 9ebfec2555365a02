"""A framework's page in a real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from fwbench.releases.model import Trace
from fwbench.results.table import Table
from fwbench.site import building, page
from fwbench.site.failures import Evidence
from fwbench.text import printable
from tests.report.samples import HOSTILE, cell, gallery_cell, made_up_gallery, with_gallery
from tests.site.histories import chronicle, history, hostile, raw_exceptions, sample

REPORT = with_gallery(
    cell("fail", "approver_down", "1.8", "crewai"),
    cell("pass", "approver_down", "1.8", "crewai", "validator"),
    gallery_cell("fail", "shop", "approver_down[refund]", "crewai"),
    gallery_cell("pass", "fix-key", "approver_down[refund]", "crewai"),
)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from its file. Every test also shows that it asks for nothing else and logs no error."""
    complaints, context = [], browser.new_context(offline=True)

    def open_page(told, suffix=""):
        text = page.render(told, Evidence(Table(REPORT)), {"crewai": "CrewAI"})
        (tmp_path / "crewai.html").write_text(text, encoding="utf-8")
        tab = context.new_page()
        tab.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", lambda error: complaints.append(error))
        tab.goto((tmp_path / "crewai.html").as_uri() + suffix)
        return tab

    yield open_page
    context.close()
    assert complaints == []


def group(tab, name):
    return tab.locator(f"[data-group={name}] h4 small > code")


def test_a_reader_goes_from_a_failure_and_its_fix_to_its_cell_and_back(visit, tmp_path, monkeypatch):
    made_up_gallery(tmp_path, monkeypatch, "crewai")
    building.build(REPORT, [sample()], tmp_path)
    tab = visit(sample())
    expect(tab.locator(".failure h4 code")).to_have_text(["approver_down", "crash_resume"])
    failure = tab.locator(".failure").first
    expect(failure.locator(".cause")).to_contain_text("HookAborted")
    expect(failure.locator(".remedy")).to_contain_text("Passes with validator.")
    failure.locator(".patch summary").press("Enter")
    expect(failure.locator(".diff pre")).to_contain_text("+++ b/agent.py")
    failure.get_by_text("Reproduce").click()
    failure.get_by_role("link", name="The cell in the report").click()
    expect(tab.get_by_role("dialog")).to_contain_text("the ledger says fail")
    tab.keyboard.press("Escape")
    tab.locator("a[href='crewai.html']").first.click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("CrewAI, release by release")


def test_changes_and_gaps_are_told_apart(visit):
    tab = visit(sample())
    expect(tab.locator("header")).to_contain_text(
        "Of 9 releases, 5 ran most of the 6 scenarios and 2 only some"
    )
    expect(tab.locator(".event h3")).to_contain_text(
        ["1.6 2026-01-07 (5 of 6", "1.4 2026-01-05 (5 of 6", "1.3 2026-01-04 (1 of 6"]
    )
    expect(tab.locator(".event").first).to_contain_text("mcp 1.9 → 2.0")
    expect(tab.locator(".event").last).to_contain_text("It passes in 1.4 (5 of 6 scenarios measured).")
    expect(tab.locator("#problems li")).to_have_text("1.7 install failed: no wheel")
    expect(tab.locator("#problems")).to_contain_text("the package index that was used")
    expect(tab.locator("#doubts li > b")).to_have_text(["1.6", "1.2"])
    tab.get_by_role("link", name="1 more difference").click()
    expect(tab.locator("#open-changes")).to_be_visible()
    expect(tab.locator("#open-changes .kind")).to_have_text("after 1.0 and by 1.6")


def test_the_age_of_the_history_is_counted_on_the_day_it_is_read(visit):
    tab = visit(sample())
    tab.clock.set_fixed_time("2026-11-07T12:00:00Z")
    tab.reload()
    expect(tab.locator("#updated")).to_have_text("2026-10-28 (10 days ago)")


def test_a_comparison_follows_the_address_back_and_forward(visit):
    tab = visit(sample(), "?from=1.3&to=1.8")
    expect(group(tab, "regression")).to_have_text(["crash_resume"])
    expect(group(tab, "fix")).to_have_text(["denied_call"])
    expect(group(tab, "red")).to_have_text(["approver_down"])
    expect(group(tab, "unknown")).to_have_text(["lost_reply"])
    expect(tab.locator("[data-group=regression] .chip")).to_have_text(["pass inferred", "fail"])
    tab.get_by_role("button", name="Swap").click()
    assert tab.url.endswith("?from=1.8&to=1.3#compare")
    expect(tab.locator("[data-group=regression]")).to_contain_text(
        "It passes in 1.4 (5 of 6 scenarios measured)."
    )
    tab.locator("[name=to]").select_option("1.7")
    expect(tab.get_by_role("status").first).to_contain_text("The bench could not install or start 1.7.")
    for move, pair in ((tab.go_back, "1.3 1.8"), (tab.go_forward, "1.8 1.7")):
        move()
        expect(tab.locator("#outcome")).to_contain_text(re.compile("From {} .* to {} ".format(*pair.split())))
        assert [each.input_value() for each in tab.locator("select").all()] == pair.split()


def test_an_unknown_release_in_a_link_is_said_until_another_is_chosen(visit):
    tab = visit(sample(), "?from=<b>9&to=v1.4.0")
    expect(tab.locator("#outcome")).to_contain_text("no release “<b>9”. It covers 1.0 to 1.8")
    expect(tab.locator("#comparison")).to_be_empty()
    tab.locator("[name=to]").select_option("1.6")
    expect(tab.locator("#outcome")).to_contain_text("no release “<b>9”")
    tab.locator("[name=from]").select_option("1.4")
    expect(tab.locator("#outcome")).to_contain_text("to 1.6 (5 of 6 scenarios measured): 1 worse")


def test_what_the_bench_or_its_adapter_changed_makes_no_release_worse(visit):
    made = history(denied_call="PF", slow_tool="ps")
    made.traces["reference", "1.0", "1.1"] = Trace({"denied_call": "mechanism"})
    tab = visit(chronicle(made))
    expect(group(tab, "other")).to_have_text(["denied_call"])
    expect(group(tab, "unknown")).to_have_text(["slow_tool"])
    expect(tab.locator(".failure").last).to_contain_text("earlier version of the bench")


def test_a_comparison_says_no_more_than_was_measured(visit):
    made = history(hidden="FBFF", rare="PKPP", unrun="PPNN", switched="PPBF", marked="a..p", real="PBFF")
    made.traces["reference", "1.1", "1.2"] = Trace({"switched": "mechanism"})
    tab = visit(chronicle(made), "?from=1.1&to=1.3")
    expect(group(tab, "regression")).to_have_text(["real"])
    expect(group(tab, "other")).to_have_text(["hidden", "rare", "unrun", "switched"])
    expect(tab.locator("#outcome")).to_contain_text("1 unchanged")
    expect(tab.locator("[id='fails/switched']")).to_contain_text(
        "in 1.1 (5 of 6 scenarios measured), where our adapter uses another mechanism."
    )


def test_a_pass_that_did_not_last_says_when_it_fails_again(visit):
    tab = visit(chronicle(history(denied_call="PFPPF")), "?from=1.0&to=1.1")
    for place in ("[id='release/1.1']", "#comparison"):
        expect(tab.locator(place)).to_contain_text(
            re.compile(r"It passes in 1\.2 .*, and fails again from 1\.4")
        )


def test_an_observation_stands_under_the_release_on_which_it_was_made(visit):
    tab = visit(
        chronicle(history(["1.4"], denied_call="pf.f.", slow_tool="pppf.", lost_reply="f....")),
        "?from=1.0&to=1.2",
    )
    expect(tab.locator("#outcome")).to_contain_text("to 1.2 (1 of 3 scenarios measured)")
    expect(tab.locator("[data-group=regression]")).to_contain_text("Not run on 1.2. On 1.1 (2 of 3")
    expect(tab.locator("#failures h2")).to_have_text("What fails, as last measured")
    expect(tab.locator("[id='fails/lost_reply'] .cause")).to_contain_text("On 1.0: forbidden effect")
    expect(tab.locator("header .notice")).to_contain_text("No verdict on 1 release after 1.3")


def test_one_exception_is_one_finding_and_a_link_to_it_shows_its_release_on_a_phone(visit):
    tab = visit(raw_exceptions())
    tab.set_viewport_size({"width": 320, "height": 400})
    expect(tab.locator("#comparison .item")).to_have_count(2)
    expect(tab.locator(".event .step")).to_have_count(2)
    assert tab.locator(".event").inner_text().count("ClientError") == 1
    tab.evaluate("location.hash = 'change/1.1/reference/d'")
    expect(tab.locator(".step:has(:target) .kind")).to_have_text("fix in 1.1")
    expect(tab.locator(".step:has(:target) .kind")).to_be_in_viewport()


def test_a_comparison_has_plain_sentences_a_link_and_one_step_in_the_history(visit):
    tab = visit(sample())
    tab.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text; }")
    steps = tab.evaluate("history.length")
    tab.locator("[name=from]").focus()
    for _ in range(3):
        tab.keyboard.press("ArrowDown")
    tab.get_by_role("button", name="Copy link").click()
    assert tab.evaluate("[history.length, copied]") == [steps + 1, tab.url]
    assert tab.url.endswith("?from=1.2&to=1.8#compare")
    expect(tab.locator("#comparison h4").first).to_contain_text("It holds.")


def test_a_strip_names_the_release_under_the_pointer(visit):
    tab = visit(sample())
    picture = tab.locator("[data-scenario=denied_call] svg")
    picture.hover(position={"x": picture.bounding_box()["width"] * 1.5 / 9, "y": 5})
    expect(tab.locator(".axis output").first).to_have_text("1.1: pass, inferred")


def test_hostile_text_stays_text(visit):
    tab = visit(hostile())
    for place in (".failure", ".event", "#comparison", "#problems", "#doubts", ".strip"):
        expect(tab.locator(place)).to_contain_text(printable(HOSTILE).replace("`", ""))
    expect(tab.locator("img, [onerror]")).to_have_count(0)
    expect(tab.locator("script")).to_have_count(4)


def test_a_long_history_stays_small_and_fits_a_phone(visit):
    lines = {f"a_scenario_with_a_long_name_{n}": ("P" * (n + 1)).ljust(235, "F") for n in range(81)}
    tab = visit(chronicle(history(**lines)), "?from=1.0&to=1.234")
    tab.set_viewport_size({"width": 360, "height": 700})
    expect(group(tab, "regression")).to_have_count(81)
    tab.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.locator("*").count() < 10_000
