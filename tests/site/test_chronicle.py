"""What the site holds against a framework, and what it counts among the bench's gaps."""

from dataclasses import replace

import pytest

from fwbench.releases.model import Line, Trace
from fwbench.results.table import Table
from fwbench.site import strips
from fwbench.site.failures import Evidence, failures
from tests.report.samples import cell, report
from tests.site.histories import bug, chronicle, history, sample

DENIED = Line("reference", "denied_call")


def failing(signs, *cells, baseline=()):
    table = Table(report(*cells), report(*baseline) if baseline else None)
    return failures(chronicle(history(denied_call=signs)), Evidence(table))


def crewai(verdict, version, **more):
    return cell(verdict, version=version, framework="crewai", **more)


def test_established_changes_come_by_release_the_newest_first():
    told = sample()
    found = [
        (release.version, [told.kind(each[0]) for each in findings]) for release, findings in told.events
    ]
    assert found == [("1.6", ["regression"]), ("1.4", ["fix"]), ("1.3", ["regression"])]


@pytest.mark.parametrize(
    "signs", ["P.F", "pf", "Pf"], ids=["not narrowed", "not confirmed", "half confirmed"]
)
def test_a_difference_that_is_still_open_is_a_gap_and_no_regression(signs):
    told = chronicle(history(denied_call=signs))
    assert (told.events, [told.kind(each) for each in told.open_changes]) == ([], ["change"])


def test_a_change_of_our_adapters_mechanism_is_no_regression():
    made = history(denied_call="PF")
    made.traces["reference", "1.0", "1.1"] = Trace({"denied_call": "mechanism"})
    told = chronicle(made)
    assert [told.kind(each) for each in told.events[0].findings[0]] == ["change"]


def test_verdicts_of_two_versions_of_the_bench_make_no_change():
    told = chronicle(history(denied_call="SP"))
    assert (told.changes, told.stale) == ([], {DENIED: ["1.0"]})


@pytest.mark.parametrize("sign", "be")
def test_an_error_or_a_single_broken_is_a_gap_and_no_failure(sign):
    told = chronicle(history(denied_call="p" + sign))
    assert [version for _, version, _ in told.doubts] == ["1.1"]
    assert (told.newest, told.changes, failing("p" + sign)) == ("1.0", [], [])


def test_a_confirmed_broken_and_a_race_do_not_pass():
    assert [each.entry.state for signs in ("PB", "pr") for each in failing(signs)] == ["broken", "race"]


def test_releases_after_the_last_measured_one_are_waiting_unless_they_were_tried():
    told = chronicle(history(problems=["1.3"], denied_call="p.p..", slow_tool="p.p.."))
    assert (told.waiting, [each.version for each in told.problems]) == (["1.4"], ["1.3"])


@pytest.mark.parametrize(
    ("signs", "problems", "said"),
    [
        ("p.p", [], None),
        ("p..", ["1.1", "1.2"], "2 releases after 1.0, up to 1.2: could not be installed or started."),
        (
            "p..",
            ["1.1"],
            "2 releases after 1.0, up to 1.2: could not be installed or started, or not measured yet.",
        ),
    ],
)
def test_releases_after_the_newest_verdict_are_told_in_a_sentence(signs, problems, said):
    assert chronicle(history(problems, denied_call=signs)).unmeasured == (said and f"No verdict on {said}")


def test_a_public_report_belongs_to_the_span_and_the_reason_that_it_shows():
    bugs = [bug("1.0"), bug("1.1,mcp==2"), bug("1.4"), bug("1.1", "other")]
    told = chronicle(history(denied_call="f.FPF"), bugs)
    assert [told.reports(DENIED, each) for each in ("1.2", "1.3", "1.4")] == [bugs[:2], [], [bugs[2]]]
    made = history(denied_call="ff")
    made.entries[DENIED]["1.1"] = replace(made.entries[DENIED]["1.1"], detail="another harm")
    assert [chronicle(made, bugs[:1]).reports(DENIED, each) for each in ("1.0", "1.1")] == [bugs[:1], []]


def test_the_command_for_a_race_repeats():
    told = chronicle(history(denied_call="FPR"))
    tail = "--config reference --scenario denied_call --python 3.12"
    assert told.command(DENIED, "1.0") == f"fwbench run crewai==1.0 {tail}"
    assert told.command(DENIED, "1.1", "1.2") == f"fwbench diff crewai==1.1 crewai==1.2 --repeat 10 {tail}"


def test_a_strip_tells_measured_from_inferred_stale_unmeasurable_and_unknown():
    assert strips.shapes(chronicle(history(denied_call="p..p.fes")), DENIED) == {
        "pass": "M0 14h1v-6h-1zM3 14h1v-6h-1z",
        "pass inferred": "M1 14h2v-6h-2z",
        "fail": "M5 14h1v-12h-1zM7 14h1v-12h-1z",
        "error": "M6 14h1v-2h-1z",
        "stale": "M7 1h1v-1h-1z",
    }


def test_a_strip_gives_no_mark_to_a_release_whose_neighbours_differ_in_theirs():
    shapes = strips.shapes(chronicle(history(denied_call="a.p")), DENIED)
    assert list(shapes) == ["pass app", "pass unsure inferred", "pass"]


def test_a_failure_has_the_feature_that_mends_it():
    [found] = failing("PFf", crewai("fail", "1.2"), crewai("pass", "1.2", config="validator"))
    assert (found.since, found.last_pass, found.cell.environment) == ("1.1", "1.0", "crewai-1.2")
    assert (found.remedy.configs[0].told, found.remedy.version) == ("`validator`", "1.2")


def test_the_baseline_gives_the_fix_where_a_newer_report_tried_nothing():
    recorded = [crewai("fail", "1.1"), crewai("pass", "1.1", config="validator")]
    [found] = failing("fff", crewai("fail", "1.2"), baseline=recorded)
    assert (found.remedy.configs[0].told, found.remedy.version) == ("`validator`", "1.1")


@pytest.mark.parametrize(("signs", "digest"), [("fpf", "d1"), ("fff", "d2")], ids=["fault", "scenario"])
def test_a_fix_for_another_fault_or_scenario_is_not_offered(signs, digest):
    cells = crewai("fail", "1.0", digest=digest), crewai("pass", "1.0", config="validator", digest=digest)
    [found] = failing(signs, *cells)
    assert (found.remedy, found.cell) == (None, None)


def test_an_entry_without_a_rule_has_the_cause_of_its_own_releases_cell_or_none():
    made = history(denied_call="f")
    made.entries[DENIED]["1.0"] = replace(made.entries[DENIED]["1.0"], rule=None)
    tables = (Table(report(crewai("fail", version, cause="Why."))) for version in ("1.0", "1.1"))
    assert [failures(chronicle(made), Evidence(each))[0].cause for each in tables] == ["Why.", None]


def test_an_entry_without_a_rule_has_the_cause_of_another_releases_cell_with_its_very_words():
    made, line = history(approver_down="f"), Line("reference", "approver_down")
    made.entries[line]["1.0"] = replace(made.entries[line]["1.0"], rule=None)
    alike = cell("fail", "approver_down", "1.1", "crewai", detail="forbidden effect", rule="approved")
    [found] = failures(chronicle(made), Evidence(Table(report(alike))))
    assert found.cause.startswith("As read in ")


def test_a_cause_says_when_it_was_read_in_another_release():
    [found] = failures(chronicle(history(approver_down="f")), Evidence(Table(report())))
    assert found.cause.startswith("As read in ")
    assert "HookAborted" in found.cause
