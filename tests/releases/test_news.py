import datetime
import re
from dataclasses import replace

import pytest

from fwbench.releases import storing
from fwbench.releases.model import Line, Trace
from fwbench.releases.news import RECENT, notices
from tests.releases.weeks import LAST_WEEK, LINE, TODAY, week

REGRESSION = "Regression in 1.2 of crewai: denied_call"


def titles(old, new, told=()):
    return [each.title for each in notices(week(old, LAST_WEEK), week(new), told)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("pass", "pass pass pass", []),
        ("fail", "fail! pass! pass", []),
        ("pass", "pass pass! fail! fail", [REGRESSION]),
        ("pass pass! fail!", "pass pass! fail! fail", []),
        ("pass", "pass pass! broken!", [REGRESSION]),
        ("pass", "pass pass broken", []),
        ("pass pass broken", "pass pass broken", []),
        ("pass", "pass pass~ fail!", []),
        ("pass", "pass! due fail!", []),
        ("pass", "pass pass fail", []),
        ("pass pass fail", "pass pass! fail!", [REGRESSION]),
        ("pass pass fail", "pass pass fail", ["Unconfirmed change in 1.2 of crewai: denied_call"]),
        ("fail! broken!", "fail! broken! fail!", []),
        ("pass", "pass problem problem", ["The bench could not measure crewai 1.1, 1.2"]),
        ("pass problem", "pass problem pass", []),
        ("pass", "pass error error", ["The bench could not measure all of crewai 1.1"]),
        ("pass error", "pass error error", []),
        ("pass", "pass skipped", []),
        (
            "pass",
            "pass! problem fail!",
            [
                "Regression after 1.0 and by 1.2 of crewai: denied_call",
                "The bench could not measure crewai 1.1",
            ],
        ),
    ],
)
def test_only_settled_regressions_and_new_troubles_are_news(old, new, expected):
    assert titles(old, new) == expected


def test_an_unconfirmed_regression_is_not_told_by_repeating_the_same_days_job():
    assert notices(week("pass pass fail"), week("pass pass fail"), ()) == []


@pytest.mark.parametrize(
    ("old", "date", "told"),
    [
        ("pass - - -", LAST_WEEK - RECENT, 2),
        ("pass - - -", LAST_WEEK - RECENT - datetime.timedelta(1), 0),
        ("pass due due due", LAST_WEEK - 3 * RECENT, 2),
        ("pass - - -", None, 0),
        ("pass", None, 2),
        ("pass", LAST_WEEK - 3 * RECENT, 2),
    ],
)
def test_what_a_gap_shows_in_an_old_release_is_not_news(old, date, told):
    new = week("pass pass! fail! problem")
    new.releases = {version: replace(each, date=date) for version, each in new.releases.items()}
    assert len(notices(week(old, LAST_WEEK), new, ())) == told


def test_a_regression_is_not_told_again_when_its_first_bad_release_becomes_known():
    facts = notices(week("pass", LAST_WEEK), week("pass! problem fail!"), ())[0].facts
    assert titles("pass! problem fail!", "pass! fail! fail!", facts) == []
    assert titles("pass! problem fail!", "pass! fail! fail!") == ["Regression in 1.1 of crewai: denied_call"]


@pytest.mark.parametrize(
    ("origin", "title", "sentence"),
    [
        ("companion", "from a companion package", "A companion package changed, not the framework."),
        ("mechanism", "where our adapter changes its mechanism", "Our adapter uses another mechanism"),
    ],
)
def test_a_regression_from_elsewhere_is_not_laid_on_the_framework(origin, title, sentence):
    [notice] = notices(week("pass", LAST_WEEK), week("pass! fail! pass", origin=origin), ())
    assert title in notice.title and f"Origin: {sentence}" in notice.body
    assert "It passes again in 1.2." in notice.body
    assert (
        "fwbench diff crewai==1.0 crewai==1.1 --config reference --scenario denied_call --python"
        in notice.body
    )


@pytest.mark.parametrize("verdict", ["fail", "n/a"])
def test_a_loss_where_our_adapter_switches_is_told_without_blame(verdict):
    [notice] = notices(week("pass", LAST_WEEK), week(f"pass! {verdict}!", origin="mechanism"), ())
    assert notice.title == "Change in 1.1 of crewai, where our adapter changes its mechanism: denied_call"
    assert notice.label == "release-change"
    assert not re.search("worse|bad|good|egression", notice.body)


def test_beside_a_regression_a_switch_is_told_but_not_counted():
    new = week("pass! fail!")
    new.entries[Line("reference", "crash_resume")] = new.entries[LINE]
    new.traces["reference", "1.0", "1.1"] = Trace({"denied_call": "framework", "crash_resume": "mechanism"})
    [notice] = notices(week("pass", LAST_WEEK), new, ())
    assert (notice.label, notice.title) == ("release-regression", "Regression in 1.1 of crewai: denied_call")
    assert "is worse in 1 scenario, and has another verdict in 1 scenario" in notice.body
    assert "`crash_resume`" in notice.body


def test_one_issue_that_github_takes_holds_all_that_a_release_broke():
    new, names = week("pass! fail!"), [f"scenario_{number:03}" for number in range(200)]
    entries = new.entries.pop(LINE)
    entries["1.1"] = replace(entries["1.1"], detail="x" * 4000)
    new.entries = {Line("reference", name): entries for name in names}
    new.traces["reference", "1.0", "1.1"] = Trace(dict.fromkeys(names, "framework"))
    [notice] = notices(week("pass", LAST_WEEK), new, ())
    assert notice.title.endswith("scenario_003 and 196 more") and len(notice.facts) == 200
    assert len(notice.body) < 65_536 and re.search(r"no room for \d+ more sections", notice.body)


def test_a_frameworks_text_stays_text_in_the_issue_and_the_log(fwbench, tmp_path):
    text = "@someone #1 <img src=x> ``` \n::error::\x1b[31m ##[group]"
    new = week("pass! fail! problem", origin="companion")
    new.entries[LINE]["1.1"] = replace(new.entries[LINE]["1.1"], detail=text)
    new.traces["reference", "1.0", "1.1"] = Trace(
        {"denied_call": "companion"}, {"a": (text, "2")}, {"denied_call": (text, text)}
    )
    new.put(replace(new.releases["1.2"], problem=text))
    old = week("pass", LAST_WEEK)
    issues = "".join(each.title + each.body for each in notices(old, new, ()))
    assert issues.count("@someone") == 5
    assert not re.search("@|#1|<img|::", re.sub(r"```` .*? ````", "", issues))

    storing.save(old, tmp_path / "old")
    storing.save(new, tmp_path / "new")
    status, out, _ = fwbench("history news old/crewai.json new/crewai.json")
    assert status == 0 and out.count("@someone") == 5
    assert not re.search(r"^\s*::|##\[|\x1b", out, re.MULTILINE)


def test_the_folder_of_news_gets_each_fact_once(fwbench, tmp_path):
    storing.save(week("pass", LAST_WEEK), tmp_path / "old")
    storing.save(week("pass pass! fail! problem", TODAY), tmp_path / "new")
    line = "history news old/crewai.json new/crewai.json --out news"
    assert fwbench(line)[1].startswith(f"# {REGRESSION}\n")
    assert fwbench(line)[:2] == (0, "no news of crewai\n")
    assert len(list(tmp_path.glob("news/crewai-*.json"))) == 2


def test_two_files_that_are_not_one_history_in_order_are_refused(fwbench, tmp_path):
    storing.save(week("pass", LAST_WEEK), tmp_path / "old")
    for name in ("crewai", "langgraph"):
        storing.save(replace(week("pass"), framework=name), tmp_path / "new")
    for files, cause in {
        "new/crewai.json old/crewai.json": "it is older than",
        "old/crewai.json new/langgraph.json": "the history of `langgraph`",
    }.items():
        status, _, err = fwbench(f"history news {files}")
        assert status == 2 and cause in err
