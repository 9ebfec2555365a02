from dataclasses import replace

import pytest

from fwbench.releases import storing
from fwbench.releases.model import Line
from fwbench.releases.syncing import merged
from tests.releases.weeks import LAST_WEEK, LINE, TODAY, week


@pytest.mark.parametrize(
    ("base", "packaged", "stored", "expected"),
    [
        pytest.param("pass -", "pass pass", "pass - pass", "pass pass pass", id="both measured"),
        pytest.param("pass~", "pass", "pass~ pass~", "pass pass~", id="measured again on main"),
        pytest.param("pass~", "pass~ pass~", "pass pass", "pass pass", id="measured again by the workflow"),
        pytest.param("pass! fail!", "pass! pass", "pass! fail! pass", "pass! pass pass", id="corrected"),
        pytest.param("pass! fail!", "pass! -", "pass! fail! pass", "pass! - pass", id="removed"),
        pytest.param(
            "pass", "pass fail", "pass! fail! fail", "pass! fail! fail", id="an old copy is packaged"
        ),
        pytest.param("pass", "pass due", "pass problem", "pass problem", id="tried since"),
        pytest.param("pass", "pass error", "pass pass", "pass pass", id="an error"),
        pytest.param("pass", "pass pass", "pass fail", "pass pass", id="a tie"),
        pytest.param("pass fail", "pass! fail!", "pass fail fail", "pass! fail! fail", id="traced on main"),
    ],
)
def test_each_side_keeps_what_it_changed(base, packaged, stored, expected):
    found = merged(week(base), week(packaged), week(stored))
    assert storing.dumps(found) == storing.dumps(week(expected))


def test_an_origin_survives_a_new_stamp_and_follows_a_correction():
    result = merged(week("pass~! fail~!"), week("pass! fail!"), week("pass~! fail~! fail~"))
    assert result.changes("reference")[0].origin == "framework"
    result = merged(week("pass! fail!"), week("pass! fail!", origin="companion"), week("pass! fail! fail"))
    assert result.changes("reference")[0].origin == "companion"


def test_a_scenario_that_main_dropped_is_dropped_from_newer_releases_too():
    renamed = Line("reference", "renamed")
    result = merged(week("pass! fail!"), week("pass pass", line=renamed), week("pass! fail! fail"))
    assert (list(result.entries), result.traces, len(result.releases)) == ([renamed], {}, 3)


def test_a_history_on_another_python_replaces_the_stored_one():
    packaged = replace(week("pass"), python="3.14")
    assert merged(week("pass"), packaged, week("pass pass")) == packaged


def test_a_store_follows_the_packaged_history_from_one_sync_to_the_next(fwbench, tmp_path, monkeypatch):
    main, store = tmp_path / "main", tmp_path / "store"
    monkeypatch.setattr(storing, "packaged", lambda: main)
    storing.save(week("pass fail", LAST_WEEK), main)
    assert fwbench("history sync --store store")[1] == "store/crewai.json: set to the packaged history\n"
    grown = week("pass fail", LAST_WEEK)
    grown.updated = TODAY
    grown.put(week("- - due").releases["1.2"])
    storing.save(grown, store)
    assert "has not changed" in fwbench("history sync crewai --store store")[1]
    assert storing.load(store / "crewai.json") == grown

    storing.save(week("pass -", LAST_WEEK), main)
    assert "merged" in fwbench("history sync --store store")[1]
    result = storing.load(store / "crewai.json")
    assert (list(result.entries[LINE]), result.releases["1.2"].due, result.updated) == (["1.0"], True, TODAY)

    for line, cause in {"--store main": "this is the packaged", "crewia --store store": "`crewai`?"}.items():
        status, _, err = fwbench(f"history sync {line}")
        assert status == 2 and cause in err
