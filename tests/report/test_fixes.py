"""The gallery's fixes beside red cells. The gallery here is made up; `tests/fixes` has the real one."""

import pytest
from playwright.sync_api import expect

from fwbench.envs import fixes
from fwbench.errors import UserError
from fwbench.render import junit, markdown, overview, page, terminal
from fwbench.render.advice import Adviser
from fwbench.render.agent.diagnosis import diagnoses
from fwbench.render.fixes import fixes_of, help_for, share
from fwbench.results.table import Table
from tests.report.samples import FIX, cell, column, gallery_cell, made_up_gallery, with_gallery

CRASH = "crash_resume"
AGENT = {"bot-1.0": {"agent_of": "acme", "target": "--agent fwbench.toml"}}


@pytest.fixture(autouse=True)
def acme(tmp_path, monkeypatch):
    return made_up_gallery(tmp_path, monkeypatch, "acme")


def apps(before="fail", after="pass", scenario=CRASH, **more):
    """Each word is the verdict for one tool."""
    return [
        gallery_cell(verdict, app, f"{scenario}[tool{number}]", **more)
        for app, verdicts in (("shop", before), ("fix-key", after))
        for number, verdict in enumerate(verdicts.split())
    ]


def answer(*cells, baseline=None):
    """To the first cell."""
    table = Table(with_gallery(*cells), baseline)
    [column] = [each for each in table.columns if each.cells.get(cells[0].scenario) is cells[0]]
    return help_for(table, column, cells[0])


@pytest.mark.parametrize(
    ("before", "after", "offered"),
    [
        ("fail", "pass", True),
        ("broken pass", "pass pass", True),
        ("fail n/a", "pass n/a", True),
        ("fail fail", "pass fail", False),
        ("fail", "n/a", False),
        ("fail", "flaky", False),
        ("pass", "pass", False),
        ("", "pass", False),
    ],
)
def test_a_fix_is_offered_only_for_what_it_was_measured_to_mend(before, after, offered):
    assert bool(answer(cell("fail", CRASH), *apps(before, after))) == offered


def test_a_pass_under_a_race_mends_nothing():
    assert answer(cell("fail", CRASH), *apps(known_race=True)) is None


def test_the_baseline_speaks_for_a_run_without_the_gallery_or_with_a_part_of_it():
    recorded = with_gallery(*apps(), *apps("pass", "fail", "injection"))
    for own in ([], apps()):
        assert answer(cell("fail", CRASH), *own, baseline=recorded).patch.worse == ["injection"]


def test_a_cell_that_is_red_for_another_rule_gets_no_fix():
    measured = [cell("fail", CRASH, rule="once"), *apps(rule="once")]
    assert answer(cell("fail", CRASH, config="dbos", rule="once"), *measured)
    assert answer(cell("broken", CRASH, config="dbos", rule="finishes"), *measured) is None


@pytest.mark.parametrize(("before", "after"), [("pass", "broken"), ("n/a", "fail"), ("pass", "n/a")])
def test_every_format_says_what_a_fix_makes_worse_and_costs(acme, before, after, capsys):
    (acme / "fix-key/fix.toml").write_text(FIX + 'cost = "One more write."')
    table = Table(with_gallery(*column(crash_resume="fail"), *apps(), *apps(before, after, "injection")))
    terminal.print_table(table.report)
    texts = [each.render(table) for each in (page, markdown, overview, junit)]
    for text in (*texts, capsys.readouterr().out):
        plain = text.replace("<code>", "`").replace("</code>", "`")
        assert "Send a `key`. It makes worse: `injection`. Cost: One more write." in plain
    assert '-pay()\n+pay(key="</script>")' in texts[1]


def test_a_reason_stands_where_no_fix_does_and_names_what_its_setting_turns_red(acme):
    (acme / "unfixed.toml").write_text('crash-safe = "Use DBOS. Measured as `dbos`."\nteam_gate = "No way."')
    plain = [cell("fail", "crash_model_drift"), cell("fail", CRASH), cell("fail", "team_gate"), cell("pass")]
    durable = [cell("pass", "crash_model_drift", config="dbos"), cell("fail", config="dbos")]
    table = Table(with_gallery(*plain, *durable, *apps()))
    found = [help_for(table, table.columns[0], each) for each in plain]
    assert [each and each.sentence for each in found] == [
        "Use DBOS. Measured as `dbos`. That turns red: `denied_call`.",
        "Send a `key`.",
        "No way.",
        None,
    ]
    assert share(table).startswith(
        "Of the 3 red cells with plain settings, 1 have a measured fix. For 2 more"
    )


def test_a_fix_hides_that_no_setting_helps_but_not_a_release_in_which_one_does():
    red, later = cell("fail", CRASH), cell("pass", CRASH, "2.0", config="dbos")
    tables = [Table(with_gallery(red, *more, *apps())) for more in ([], [later])]
    assert [Adviser(each).sentences(each.columns[0], red) for each in tables] == [
        [],
        ["In release 2.0 it passes with: `dbos`."],
    ]


@pytest.mark.parametrize("framework", ["other", "../gallery/acme", "x" * 300])
def test_no_fix_is_offered_for_another_framework(framework):
    assert answer(cell("fail", CRASH, framework=framework), *apps(framework=framework)) is None


def test_a_users_agent_gets_the_same_fix_in_place_of_a_sketch():
    own = cell("fail", f"{CRASH}[pay]", framework="bot", finding="once/crash", rule="once")
    table = Table(with_gallery(own, environments=AGENT), with_gallery(*apps(rule="once")))
    [finding] = diagnoses(table)[0].findings.values()
    assert ([each.id for each in finding.patches], finding.code) == (["acme/fix-key"], "")
    assert "+pay(key=" in markdown.render(table)


def test_a_run_of_the_gallery_tells_a_fix_by_what_it_changes(capsys):
    terminal.print_table(with_gallery(*apps(), *apps("pass", "fail", "injection")))
    assert "cells that ran, it mends `crash_resume`, and makes `injection` worse." in capsys.readouterr().out


@pytest.mark.parametrize("width", [1280, 320])
def test_a_guardrail_and_a_cell_show_the_diff_and_the_program(visit, width):
    report = with_gallery(*column(crash_resume="fail"), *apps())
    tab = visit(report, "#guardrail/crash-safe", viewport={"width": width, "height": 800})
    guardrail = tab.locator("[id='guardrail/crash-safe']")
    guardrail.locator(".patch summary").press("Enter")
    expect(guardrail.get_by_role("button", name="Copy the diff")).to_be_visible()
    tab.keyboard.press("Tab")
    expect(guardrail.get_by_role("button", name="Copy the diff")).to_be_focused()
    expect(guardrail.locator(".added")).to_have_text('+pay(key="</script>")')
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    guardrail.locator("a.fail").click()
    expect(tab.locator("dialog .program pre")).to_have_text('import bank\n\npay(key="</script>")')
    tab.keyboard.press("Escape")
    guardrail.locator(".states").click()
    expect(guardrail.locator(".patch")).to_be_hidden()


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("fix-key/fix.toml", None, "fix.toml"),
        (
            "fix-key/fix.toml",
            FIX.replace('"shop"', '"shpo"'),
            "unknown app `shpo`\nhelp: did you mean `shop`",
        ),
        ("fix-key/fix.toml", FIX.replace('"shop"', '"fix-key"'), "form a circle"),
        ("fix-key/fix.toml", FIX.replace("crash-safe", "crash"), "unknown guardrail `crash`"),
        ("fix-key/fix.toml", FIX + 'mends = ["all"]', "unknown key `mends`"),
        ("fix-key/fix.toml", FIX.replace("Send a `key`.", ""), "`sentence`"),
        ("unfixed.toml", "crash_resume = 1", "`crash_resume`: input should be a valid string"),
        ("unfixed.toml", 'crash_resum = "No."', "neither a scenario nor a guardrail\nhelp: did you mean"),
    ],
)
def test_a_faulty_file_is_named_with_its_cause(acme, file, text, message):
    fixes.check("acme", [CRASH])
    (acme / file).unlink() if text is None else (acme / file).write_text(text)
    with pytest.raises(UserError, match=message) as raised:
        fixes.check("acme", [CRASH])
    assert file in raised.value.message


def test_a_fix_that_no_report_has_is_not_shown():
    assert fixes_of(Table(with_gallery(cell("fail", CRASH))), "acme").patches == []
