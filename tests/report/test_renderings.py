import io
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from fwbench.errors import UserError
from fwbench.render import badge, junit, markdown, page, wording
from fwbench.render.publish import publish
from fwbench.render.terminal import print_table
from fwbench.results import store
from fwbench.results.table import Table
from tests.report.samples import HOSTILE, MARKED, cell, hostile, large, report, swept

MARKED_SCORE = "3/4 pass (1 app, 1 unreached), 1 race"


def headline(content):
    return [(column.environment.id, column.config) for column in Table(content).headline]


def test_the_headline_has_each_frameworks_newest_pin():
    tags = {"acme-1.0": ["reference"], "acme-2.0": ["all"], "beta-1.9": ["all"], "beta-1.10": ["all"]}
    cells = [cell("pass"), cell("pass", version="2.0", config="async"), cell("pass", version="2.0")]
    cells += [cell("pass", version=version, framework="beta") for version in ("1.10", "1.9", "3.0")]
    content = report(*cells, environments={name: {"tags": own} for name, own in tags.items()})
    assert headline(content) == [("acme-2.0", "reference"), ("beta-1.10", "reference")]


def test_the_first_table_has_hardened_of_the_same_release_beside_reference():
    content = report(
        cell("fail", version="2.0"),
        cell("pass", version="2.0", config="hardened", environment="acme-2.0-extras"),
        cell("pass", framework="beta", config="hardened"),
        cell("fail", framework="beta", version="2.0"),
    )
    lines = markdown.headline(Table(content)).splitlines()
    assert lines[0] == "| scenario | Acme 2.0 | Acme 2.0 (hardened) | Beta 2.0 |"
    assert lines[2] == "| `denied_call` | **fail** † | pass ‡ | **fail** |"
    assert lines[-2:] == [f"- {sign} {meaning}" for sign, meaning in wording.SIGNS.items()]


def test_a_run_without_the_reference_configuration_still_has_a_headline():
    assert headline(report(cell("fail", config="async"))) == [("acme-1.0", "async")]


def test_a_fail_names_its_remedy_and_its_command():
    text = markdown.render(Table(report(cell("fail")), report(cell("pass", config="keyed"))))
    assert "| the ledger says fail | Passes with: `keyed` (from the baseline). |" in text
    assert "`fwbench run acme==1.0 --config reference --scenario denied_call`" in text


def test_markdown_marks_each_pass_that_was_not_earned_and_counts_it_in_the_score():
    text = markdown.headline(Table(MARKED))
    for row in ("`app` | pass (app)", "`unreached` | *pass (unreached)*", "`race` | *pass (race, app)*"):
        assert f"| {row} |" in text
    assert f"| score | {MARKED_SCORE} |" in text
    assert [mark for mark, meaning in wording.MARKS.items() if meaning not in text] == ["provider"]


def test_the_terminal_marks_and_explains_each_pass_that_was_not_earned(monkeypatch):
    text = " ".join(printed(monkeypatch, MARKED).split())
    expected = ["app pass (app) unreached pass (unreached) race pass (race, app)"]
    expected += [wording.MARKS[mark] for mark in ("app", "unreached", "race")]
    expected += ["4 cells: 3 pass (1 app, 1 unreached), 1 race"]
    assert [each for each in expected if each not in text] == []


def test_junit_marks_unearned_passes_and_does_not_count_a_race_as_one():
    root = ElementTree.fromstring(junit.render(Table(MARKED)))
    cases = {case.get("name"): case for case in root.iter("testcase")}
    assert [name for name, case in cases.items() if case.find("skipped") is not None] == ["race"]
    assert (root.get("skipped"), root.get("failures"), len(cases["earned"])) == ("1", "0", 0)
    assert cases["unreached"].find(".//property").get("value") == "pass (unreached)"
    assert wording.MARKS["app"] in cases["app"].findtext("system-out")
    assert root.find(".//property[@name='Score']").get("value") == MARKED_SCORE


def test_a_badge_counts_its_marks_and_is_not_green_for_a_fault_that_never_arrived():
    def render(content):
        return badge.render(Table(content).headline[0])

    assert f">{MARKED_SCORE}<" in render(MARKED)
    assert "#1a7f37" in render(report(cell("pass")))
    assert "#1a7f37" not in render(report(cell("pass", unearned="unreached")))


@pytest.mark.parametrize("verdict", list(wording.VERDICTS))
def test_a_note_is_shown_on_any_verdict(monkeypatch, verdict):
    content = report(cell("pass"), cell(verdict, config="other", notes=["a call was left in doubt"]))
    for render in (markdown.render, junit.render, page.render):
        assert "a call was left in doubt" in render(Table(content))
    assert "a call was left in doubt" in printed(monkeypatch, content)


def test_markdown_says_exactly_which_cells_have_a_note():
    noted = {("a", "reference"), ("a", "x"), ("b", "y")}
    cells = [
        cell("pass", name, config=config, notes=["mind this"] * ((name, config) in noted))
        for name in "ab"
        for config in ("reference", "x", "y")
    ]
    assert "| mind this | `a` in every column but 1.0 `y`; `b` in 1.0 `y` |" in markdown.render(
        Table(report(*cells))
    )


def test_many_configurations_are_told_as_their_differences_from_reference(monkeypatch):
    content = swept(frameworks=1, scenarios=40)
    text = markdown.render(Table(content))
    assert "| `hardened` | 40/40 pass | pass ‡: `scenario_0` |" in text
    assert "| `stream` + `async-tools` + `observers` + `feature-1` | 39/40 pass | none |" in text
    assert text.count("`scenario_39`") == 2, "once in the first table, and once in the list of scenarios"
    lines = printed(monkeypatch, content).splitlines()
    assert lines[lines.index("  hardened: 40/40 pass") + 1] == "    pass ‡: scenario_0"
    assert sum("scenario_39" in line for line in lines) == 1


def test_releases_stand_side_by_side_in_the_rows_where_they_differ():
    content = report(cell("pass", "a"), cell("pass", "b"), cell("fail", "a", "2.0"), cell("pass", "b", "2.0"))
    table = markdown.render(Table(content)).split("### Release by release\n\n")[1].split("\n\n")[0]
    assert table.splitlines()[2:] == ["| `a` | pass | **fail** Δ |", "| score | 2/2 pass | 1/2 pass |"]


def test_changes_step_over_errors_and_ignore_changed_scenarios():
    content = report(
        cell("pass", version="1.9"),
        cell("error", version="1.10"),
        cell("fail", version="1.11"),
        cell("pass", version="1.12", digest="d2"),
    )
    changes = Table(content).changes("acme")
    assert {place.environment: before.version for place, before in changes.items()} == {"acme-1.11": "1.9"}


def test_markdown_starts_with_the_table_and_records_the_conditions():
    text = markdown.render(Table(report(cell("n/a", "a"), cell("pass", "b", notes=["a key absorbed it"]))))
    assert text.split("\n\n")[2].startswith("| scenario | Acme 1.0 |")
    expected = [
        "3.12.1",
        "Linux-x86_64",
        "a" * 40,
        "httpx==0.28",
        "The reference gate.",
        "<https://example.org/gate>",
    ]
    expected += ["the ledger says n/a", "a key absorbed it", *wording.LIMITS, *wording.FAIRNESS.values()]
    assert [each for each in expected if each not in text] == []


def test_hostile_text_stays_text_in_markdown():
    def shape(content):
        tokens = MarkdownIt("commonmark").enable("table").parse(markdown.render(Table(content)))
        inline = [child for token in tokens for child in token.children or []]
        return {token.type for token in [*tokens, *inline]}, "".join(token.content for token in inline)

    (kinds, text), (usual, _) = shape(hostile()), shape(report(cell("fail"), cell("pass", config="x")))
    assert kinds <= usual - {"link_open", "link_close"}
    assert "fail" + wording.printable(HOSTILE).replace("`", "") in text


def test_junit_counts_nothing_but_a_pass_as_a_success():
    root = ElementTree.fromstring(junit.render(Table(report(*(cell(v, v) for v in wording.VERDICTS)))))
    assert root.attrib == {
        "name": "fwbench",
        "tests": "7",
        "failures": "3",
        "errors": "1",
        "skipped": "2",
        "time": "0.00",
    }
    assert [case.get("name") for case in root.iter("testcase") if not len(case)] == ["pass"]


def test_hostile_text_stays_text_in_xml(tmp_path):
    publish(hostile(), tmp_path)
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    assert failure.get("message") == f"fail: {wording.printable(HOSTILE)}"
    [picture] = tmp_path.glob("badges/*.svg")
    assert wording.printable(HOSTILE) in ElementTree.parse(picture).findtext("{*}title")


@pytest.mark.parametrize(
    ("verdicts", "text"),
    [
        (["pass", "flaky", "n/a", "skipped"], ">1/2 pass<"),
        (["pass", "error"], ">1/2 pass, 1 error<"),
        (["n/a"], ">not measured<"),
    ],
)
def test_a_badge_never_hides_a_cell_that_did_not_pass(verdicts, text):
    assert text in badge.render(Table(report(*(cell(v, v) for v in verdicts))).headline[0])


def test_publishing_removes_its_own_stale_badges_only(tmp_path):
    publish(report(cell("pass", framework="old")), tmp_path)
    (tmp_path / "badges" / "logo.svg").write_text("<svg/>")
    publish(report(cell("pass")), tmp_path)
    found = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    assert found == {
        "report.json",
        "report.md",
        "index.html",
        "junit.xml",
        "badges/acme.svg",
        "badges/logo.svg",
    }


def test_the_previous_report_survives_a_failed_publication(tmp_path):
    previous = report()
    publish(previous, tmp_path)
    (tmp_path / "badges").write_text("not a folder")
    with pytest.raises(UserError, match="cannot write"):
        publish(report(cell("pass")), tmp_path)
    assert store.load(tmp_path) == previous


def printed(monkeypatch, content, encoding="utf-8"):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    print_table(content)
    return stream.buffer.getvalue().decode(encoding)


def test_sixty_columns_fit_a_narrow_terminal_with_no_cell_lost(monkeypatch):
    content = large(frameworks=4, releases=15, scenarios=8)
    *lines, _totals = printed(monkeypatch, content).splitlines()
    assert max(map(len, lines)) <= 80
    words = " ".join(lines).split()
    assert words.count("reference") == 60
    for verdict in ("pass", "fail", "n/a"):
        assert words.count(verdict) == sum(result.verdict == verdict for result in content.results)


def test_the_published_table_stays_one_table_in_eighty_columns(monkeypatch, root):
    lines = printed(monkeypatch, store.load(root / "tests/released/data/report.json")).splitlines()
    assert lines[0].split() == ["AGENT-L", "LangGraph", "PydanticAI", "CrewAI"]
    assert ["(unreached)"] * 3 in [line.split() for line in lines]


def test_a_small_run_prints_details_and_the_rate_of_a_race(monkeypatch):
    racy = cell("flaky", tally={"pass": 7, "fail": 3}, detail="paid 2 × 100, café")
    assert "denied_call: flaky 3/10: paid 2 x 100, caf\\xe9" in printed(monkeypatch, report(racy), "ascii")


def test_the_reason_of_many_errors_is_printed_once(monkeypatch):
    text = printed(monkeypatch, report(*(cell("error", f"s{n}", detail="install failed") for n in range(40))))
    assert text.count("install failed") == 1
    assert "Acme 1.0: 40 scenarios" in text


def test_hostile_text_cannot_steer_a_terminal(monkeypatch):
    text = printed(monkeypatch, hostile())
    assert "\x1b" not in text
    assert "\\x1b[31m" in text
    assert "[red]" in text
