"""`fwbench history show`"""

import json
import re

import pytest

from fwbench.releases import wording
from fwbench.releases.model import Trace


@pytest.fixture
def show(fwbench, history, store):
    history(
        "1.9.0 1.9.1 1.9.2 1.9.3 1.9.4 1.10.0 1.11.0",
        rest="p.pp.p.",
        denied_call="f.fp.p.",
        duplicate_call_id="p.pp.f.",
        crash_resume="N.NP.e.",
        problems={"1.9.4": "it does not install"},
        traces={
            ("1.9.2", "1.9.3"): Trace(
                {"denied_call": "companion", "crash_resume": "mechanism"},
                {"litellm": ("2", "3")},
                {"crash_resume": ("It cannot pause.", "It pauses.")},
            )
        },
    )
    return lambda *options, name="crewai": fwbench("history", "show", name, "--store", store, *options)


def test_it_gives_the_coverage_and_the_age(show):
    prose = show().prose
    assert "7 releases from 1.9.0 to 1.11.0" in prose and "9 days ago" in prose
    assert "Releases: 3 measured, 1 inferred, 1 partial, 2 unknown." in prose


def test_each_change_has_its_release_date_and_origin(show):
    prose = show().prose
    assert re.search(r"1\.9\.3 \(2026-01-04\), (\d+) of \1 scenarios measured", prose)
    assert "(litellm 2 → 3). fix denied_call fail → pass" in prose
    assert "only one of the two releases. Our adapter on 1.9.2: It cannot pause." in prose
    assert "Our adapter on 1.9.3: It pauses. other crash_resume n/a → pass" in prose
    assert "after 1.9.3 and by 1.10.0. regression duplicate_call_id pass → fail" in prose


def test_it_names_what_could_not_be_measured_and_what_is_stale(show):
    prose = show().prose
    assert "1.9.4: it does not install" in prose
    assert "crash_resume (reference) on 1.10.0: timed out" in prose
    assert "Stale: crash_resume (reference) on 1.9.0, 1.9.2, 1.9.3" in prose


def test_a_history_that_is_all_stale_says_so_once_and_still_answers(fwbench, audit, history, store):
    history("1.9.0 1.9.1", rest="PP", denied_call="FP")
    shown, audited = fwbench("history", "show", "crewai", "--store", store), audit("crewai==1.9.0")
    assert (shown.status, audited.status) == (0, 1)
    assert "fix denied_call fail → pass" in shown.prose and "Upgrade to 1.9.1" in audited.prose
    for done in (shown, audited):
        assert wording.ALL_STALE in done.prose and done.prose.lower().count("stale") == 1
    history("1.9.0 1.9.1", rest="PP", denied_call="fp")
    assert wording.ALL_STALE not in audit("crewai==1.9.0").prose
    assert wording.ALL_STALE not in fwbench("history", "show", "crewai", "--store", store).prose


def test_one_scenario_is_shown_alone_with_its_spans(show):
    done = show("--scenario", "denied_call", "--config", "reference")
    assert "denied_call (reference): fail from 1.9.0 to 1.9.2; 2 measured, 1 inferred" in done.prose
    assert "duplicate_call_id" not in done.out and "Stale" not in done.out


@pytest.mark.parametrize(
    ("row", "origin", "told"),
    [
        ("pff", "mechanism", "other denied_call pass → fail"),
        ("fpp", "mechanism", "other denied_call fail → pass"),
        ("pnn", "mechanism", "other denied_call pass → n/a"),
        ("aff", "framework", "regression denied_call pass (app) → fail"),
        ("fuu", "framework", "fix denied_call fail → pass (unreached)"),
        ("fbf", "framework", "It also failed before it was `broken`. other denied_call broken → fail"),
        ("pkp", "framework", "Rarely flaky: denied_call (reference) on 1.9.1: fail in 1 of 5 repeats"),
        ("p.a", "framework", "1.9.0; 1 measured, 0 inferred denied_call (reference): pass (app) from 1.9.2"),
    ],
)
def test_it_says_no_more_than_was_measured(fwbench, history, store, row, origin, told):
    history("1.9.0 1.9.1 1.9.2", denied_call=row, traces={("1.9.0", "1.9.1"): Trace({"denied_call": origin})})
    assert told in fwbench("history", "show", "crewai", "--store", store, "--scenario", "denied_call").prose


def test_a_failed_install_is_not_laid_on_the_framework(fwbench, audit, history, store):
    history("1.9.0 1.9.1", rest="p.", problems={"1.9.1": "install failed: no such version."})
    for done in (fwbench("history", "show", "crewai", "--store", store), audit("crewai==1.9.1")):
        assert "the package index that was used" in done.prose


def test_the_json_tells_measured_releases_from_inferred_ones(show):
    data = json.loads(show("--json", "--scenario", "denied_call").out)
    assert data["format"] == 1
    assert [(each["verdict"], each["measured"], each["inferred"]) for each in data["spans"]] == [
        ("fail", ["1.9.0", "1.9.2"], ["1.9.1"]),
        ("pass", ["1.9.3", "1.10.0"], []),
    ]
    assert [(each["after"], each["date"], each["origin"]) for each in data["changes"]] == [
        ("1.9.3", "2026-01-04", "companion")
    ]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("crew", [], "did you mean `crewai`?"),
        ("langgraph", [], "no history of `langgraph`"),
        ("agentl", [], "no published releases"),
        ("crewai", ["--scenario", "denied_cal"], "did you mean `denied_call`?"),
        ("crewai", ["--config", "flow"], "has no config `flow`"),
    ],
)
def test_what_the_history_lacks_is_refused(show, name, options, message):
    done = show(*options, name=name)
    assert done.status == 2
    assert message in done.err
