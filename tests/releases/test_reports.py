"""The commands that read reports and measure nothing."""

from pathlib import Path

import pytest

from fwbench.gate.summary import as_markdown
from fwbench.render.wording import VERDICTS
from fwbench.results import store
from fwbench.results.compare import classify, compare, nearest_earlier
from tests.report.samples import cell, report, save


def files(old, new):
    save(Path("old.json"), old)
    save(Path("new.json"), new)


@pytest.mark.parametrize("verdict", ["fail", "broken", "flaky", "n/a"])
def test_a_pass_that_is_lost_is_a_regression_labelled_when_the_scenario_changed(verdict):
    assert classify(cell("pass"), cell(verdict)) == "regression"
    assert classify(cell("pass"), cell(verdict, digest="d2")) == "edited"


@pytest.mark.parametrize("verdict", VERDICTS)
def test_an_error_on_either_side_is_never_taken_for_agreement(verdict):
    assert classify(cell(verdict), cell("error")) == classify(cell("error"), cell(verdict)) == "error"


def test_a_declared_race_that_shows_is_no_regression_but_a_steady_failure_is():
    old = cell("pass", known_race=True)
    assert [classify(old, cell(new)) for new in ("flaky", "fail")] == ["other", "regression"]


def test_a_change_of_verdict_says_when_the_mechanism_changed_too():
    other = {"acme-2.0": {"configs": {"reference": {"mechanism": "Another gate."}}}}
    texts = [
        as_markdown(
            compare(
                report(cell("pass")), report(cell("fail", version="2.0"), environments=e), nearest_earlier
            )
        )
        for e in (other, None)
    ]
    assert ["after: Another gate." in text for text in texts] == [True, False]


def test_a_race_that_did_not_show_is_not_a_fix():
    assert [classify(cell(old), cell("pass")) for old in ("fail", "flaky")] == ["fix", "other"]


@pytest.mark.parametrize(
    ("version", "compared"), [("1.11", "1.10"), ("1.9.5", "1.9"), ("1.0", None), ("0+local", "2.0")]
)
def test_an_unpinned_release_is_compared_with_the_nearest_earlier_one(version, compared):
    baseline = report(
        *(cell("pass", version=each) for each in ("1.9", "2.0", "1.10")), cell("pass", framework="b")
    )
    change = compare(baseline, report(cell("fail", version=version)), nearest_earlier).changes[0]
    assert (change.old and change.old.version) == compared


def test_diff_separates_regressions_fixes_and_changed_scenarios_and_lists_packages(fwbench):
    files(
        report(cell("pass", "a"), cell("fail", "b"), cell("pass", "c")),
        report(
            cell("fail", "a", "2.0"),
            cell("pass", "b", "2.0"),
            cell("fail", "c", "2.0", digest="d2"),
            environments={"acme-2.0": {"packages": {"acme": "2.0", "httpx": "0.29"}}},
        ),
    )
    status, out, _ = fwbench("diff old.json new.json")
    assert status == 1
    assert "Regressions (1)\n  a: pass → fail (acme-1.0 → acme-2.0, reference)" in out
    assert "Fixes (1)\n  b: fail → pass" in out
    assert "Regressions under an edited scenario or app (1)\n  c: pass → fail" in out
    assert "httpx 0.28 → 0.29" in out
    assert fwbench("diff old.json new.json --scenario b")[0] == 0
    assert fwbench("diff new.json old.json --scenario b")[0] == 1


@pytest.mark.parametrize("command", ["diff old.json new.json", "check new.json --baseline old.json"])
@pytest.mark.parametrize(
    ("verdicts", "status"), [("pass pass", 0), ("pass skipped", 3), ("pass error", 3), ("fail error", 1)]
)
def test_the_exit_status_puts_a_regression_before_an_error(fwbench, command, verdicts, status):
    files(report(cell("pass", "a"), cell("pass", "b")), report(*map(cell, verdicts.split(), "ab")))
    assert fwbench(command)[0] == status


def test_a_lost_shard_is_missing_even_when_a_later_release_was_compared_with_it(fwbench):
    files(report(cell("pass")), report(cell("pass", version="1.1")))
    assert fwbench("check new.json --baseline old.json --summary summary.md")[0] == 1
    assert "### Missing cells (1)\n\n- `acme-1.0, reference: denied_call`" in Path("summary.md").read_text()
    assert fwbench("check new.json --baseline old.json --partial")[0] == 0


def test_the_summary_of_a_disaster_fits_an_issue_and_mentions_nobody():
    old, new = (
        report(*(cell(v, f"s{n}", detail="@someone #1") for n in range(2000))) for v in ("pass", "fail")
    )
    text = as_markdown(compare(old, new, nearest_earlier))
    assert len(text) < 65_000
    assert text.startswith("**2000 cells compared: 2000 regressions**")
    assert text.count("@") == text.count("`@someone #1`") > 0


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("diff old.json new.json", "no cell in common"),
        ("diff old.json absent.json", "absent.json: cannot read"),
        ("diff old.json cut.json", "cut.json: truncated"),
        ("diff old.json crewai==1.9.0", "not one of each"),
        ("diff old.json old.json --scenario denied", "did you mean `denied_call`"),
        ("diff old.json old.json --repeat 2", "not with two reports"),
        ("check new.json --baseline old.json --partial", "has none of its cells"),
        ("check new.json --baseline absent.json", "absent.json: there is no baseline"),
        ("merge old.json cut.json --out merged", "cut.json: truncated"),
        ("merge old.json other.json --out merged", "other.json: conflicting results"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(fwbench, command, cause):
    files(report(cell("pass")), report(cell("pass", framework="beta")))
    save(Path("other.json"), report(cell("fail")))
    Path("cut.json").write_text(Path("old.json").read_text()[:-9])
    status, out, err = fwbench(command)
    assert (status, out) == (2, "")
    assert cause in err
    assert not Path("merged").exists()


def test_merge_orders_frameworks_as_the_matrix_does(fwbench):
    files(report(cell("error", framework="crewai")), report(cell("pass", framework="langgraph")))
    assert fwbench("merge old.json new.json --out merged")[0] == 3
    assert [each.framework for each in store.load(Path("merged")).environments] == ["langgraph", "crewai"]


def recorded():
    return {each.scenario: each.verdict for each in store.load(Path("reports/baseline.json")).results}


def test_a_baseline_is_updated_cell_by_cell_or_replaced(fwbench):
    files(report(*(cell("pass", name) for name in "abc")), report(cell("fail", "a"), cell("skipped", "b")))
    assert fwbench("baseline old.json")[0] == fwbench("baseline new.json")[0] == 0
    assert recorded() == {"a": "fail", "b": "pass", "c": "pass"}
    assert "| `a` | **fail** |" in Path("reports/README.md").read_text()
    status, _, err = fwbench("baseline new.json --replace")
    assert (status, "1 `skipped` cell where the baseline has a `pass`" in err) == (2, True)
    save(Path("new.json"), report(cell("fail", "a"), cell("skipped", "d")))
    assert fwbench("baseline new.json --replace")[0] == 0
    assert recorded() == {"a": "fail"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (report(cell("error", "a")), "1 `error` cell"),
        (report(cell("skipped", "a")), "no measured cell"),
        (report(cell("fail", "a"), environments={"acme-1.0": {"python": "3.11.0"}}), "`--replace`"),
    ],
)
def test_a_baseline_refuses_what_it_could_not_vouch_for(fwbench, content, cause):
    files(report(cell("pass", "a"), cell("pass", "b")), content)
    fwbench("baseline old.json")
    status, _, err = fwbench("baseline new.json")
    assert (status, recorded()) == (2, {"a": "pass", "b": "pass"})
    assert cause in err


def test_a_baseline_never_overwrites_the_users_readme(fwbench):
    save(Path("new.json"), report(cell("pass")))
    Path("README.md").write_text("# My project")
    assert fwbench("baseline new.json --out .")[0] == 2
    assert Path("README.md").read_text() == "# My project"
