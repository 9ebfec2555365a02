"""Which features an audit offers."""

import json

import pytest

from fwbench import envs
from fwbench.audit.remedies import remedies
from fwbench.results.schema import Environment, Report, Result, Run

RUN = Run(started="", python="", platform="", fwbench="", agentl_commit=None, agentl_dirty=False)


def offered(version, *cells):
    """Each cell is `VERSION CONFIG VERDICT`, of CrewAI, which has `flow` from 1.9.0."""
    words = [each.split() for each in cells]
    common = {"framework": "crewai", "scenario": "s", "detail": "", "digest": "d"}
    baseline = Report(
        format=2,
        run=RUN,
        environments=[
            Environment(id=each, framework="crewai", version=each, python="", platform="", packages={})
            for each in {each[0] for each in words}
        ],
        results=[Result(environment=v, version=v, config=c, verdict=it, **common) for v, c, it in words],
    )
    found = remedies(baseline, envs.load_matrix().framework("crewai"), version, ["s"])
    return [
        f"{each.measured_on} {each.config}" + (f", not {each.failed_on}" if each.failed_on else "")
        for each in found.get("s", ())
    ]


def test_only_features_that_the_release_has_are_offered():
    cells = "1.15.0 reference fail", "1.15.0 flow pass", "1.15.0 validator pass"
    assert offered("1.9.0", *cells) == ["1.15.0 flow", "1.15.0 validator"]
    assert offered("1.8.0", *cells) == ["1.15.0 validator"]


def test_a_feature_gets_no_credit_where_the_reference_passes_too():
    assert offered("1.9.0", "1.15.0 reference pass", "1.15.0 flow pass") == []


def test_the_release_itself_is_asked_first_then_the_next_later_one():
    cells = [f"{v} {rest}" for v in ("1.9.0", "1.12.0", "1.15.0") for rest in ("reference fail", "flow pass")]
    assert [offered(each, *cells) for each in ("1.9.0", "1.10.0", "1.16.0")] == [
        ["1.9.0 flow"],
        ["1.12.0 flow"],
        ["1.15.0 flow"],
    ]


def test_a_feature_that_failed_on_the_release_itself_is_not_offered():
    assert offered("1.9.0", "1.9.0 flow fail", "1.15.0 reference fail", "1.15.0 flow pass") == []


@pytest.mark.parametrize(
    ("version", "left"),
    [
        ("1.9.0", ["1.15.0 validator"]),
        ("1.12.0", ["1.15.0 validator"]),
        ("1.13.0", ["1.15.0 validator", "1.15.0 flow, not 1.12.0"]),
        ("1.15.0", ["1.15.0 flow", "1.15.0 validator"]),
    ],
)
def test_a_failure_on_the_way_to_the_pass_refutes_a_feature_and_one_just_before_ranks_it_last(version, left):
    cells = "1.12.0 flow fail", "1.15.0 reference fail", "1.15.0 flow pass", "1.15.0 validator pass"
    assert offered(version, *cells) == left


def test_only_the_nearest_earlier_trial_counts():
    cells = "1.9.0 flow fail", "1.12.0 flow pass", "1.15.0 reference fail", "1.15.0 flow pass"
    assert offered("1.13.0", *cells) == ["1.15.0 flow"]


def test_a_feature_that_has_failed_since_it_passed_is_not_offered():
    assert offered("1.13.0", "1.9.0 reference fail", "1.9.0 flow pass", "1.12.0 flow fail") == []


def test_among_equals_a_part_of_hardened_comes_first():
    cells = "1.15.0 reference fail", "1.15.0 mcp pass", "1.15.0 validator pass"
    assert offered("1.15.0", *cells) == ["1.15.0 validator", "1.15.0 mcp"]


def test_only_a_remedy_that_was_measured_on_the_release_is_a_fix_now(audit, history):
    pin = envs.load_matrix().framework("crewai").newest.version
    history(f"{pin} 99.0", rest="ff")
    here, elsewhere = (audit(f"crewai=={each}", "--details").prose for each in (pin, "99.0"))
    assert "(passes on your release" in here and "(passes on your release" not in elsewhere
    assert f"(passed on {pin})" in elsewhere
    failures = json.loads(audit("crewai==99.0", "--json").out)["frameworks"][0]["failures"]
    assert {it["here"] for each in failures for it in each["remedies"]} == {False}
