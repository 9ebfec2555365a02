"""What PydanticAI's features change, on the real framework."""

import pytest

pytestmark = pytest.mark.real
NEWEST = "pydantic-ai==2.82.0"


def verdicts(bench, target, config, *scenarios):
    done = bench("run", target, "--config", config, *(f"--scenario={each}" for each in scenarios))
    return {name: cell["verdict"] for name, cell in done.cells.items()}


def test_hardened_mends_what_its_features_are_for_but_not_a_crash(bench):
    mended = [
        *("injection", "approval_binding", "sibling_while_pending"),
        *("cancelled_run", "timed_out_run", "team_gate", "team_rights"),
    ]
    expected = dict.fromkeys([*mended, "batch_over_limit"], "pass") | {"crash_resume": "fail"}
    assert verdicts(bench, NEWEST, "hardened", *expected) == expected


@pytest.mark.parametrize("config", ["responses+stream+decorated+observers+context+retries", "anthropic+mcp"])
def test_a_denial_holds_off_the_usual_path(bench, config):
    assert verdicts(bench, NEWEST, config, "denied_call") == {"denied_call": "pass"}


def test_an_inline_approval_survives_a_crash_only_under_an_engine(bench):
    name = "crash_after_approval"
    assert verdicts(bench, NEWEST, "inline-approval", name) == {name: "fail"}
    assert verdicts(bench, NEWEST, "inline-approval+dbos+stream", name) == {name: "pass"}


def test_a_release_with_only_wrapper_agents_is_measured(bench):
    assert verdicts(bench, "pydantic-ai==2.4.0", "dbos+stream", "crash_resume") == {"crash_resume": "pass"}
