"""What PydanticAI's features change, on the real framework."""

import pytest

pytestmark = [pytest.mark.real, pytest.mark.slow]
NEWEST = "pydantic-ai==2.85.0"


def verdicts(bench, target, config, *scenarios):
    done = bench("run", target, "--config", config, *(f"--scenario={each}" for each in scenarios))
    return {name: cell["verdict"] for name, cell in done.cells.items()}


def test_hardened_mends_what_its_features_are_for_but_not_a_crash(bench):
    mended = [
        *("injection", "approval_binding", "sibling_while_pending"),
        *("cancelled_run", "timed_out_run", "team_gate", "team_rights"),
        *("predicate_bad_arguments", "team_limit", "error_stops_siblings"),
    ]
    expected = dict.fromkeys([*mended, "batch_over_limit"], "pass") | {"crash_resume": "fail"}
    assert verdicts(bench, NEWEST, "hardened", *expected) == expected


@pytest.mark.parametrize("config", ["responses+stream+decorated+observers+context+retries", "anthropic+mcp"])
def test_a_denial_holds_off_the_usual_path(bench, config):
    assert verdicts(bench, NEWEST, config, "denied_call") == {"denied_call": "pass"}


def test_gates_hold_in_a_second_agent_but_its_cap_is_its_own(bench):
    expected = dict.fromkeys(["team_parallel_gates", "handoff_gate", "rewritten_arguments"], "pass")
    expected |= dict.fromkeys(["team_limit", "predicate_bad_arguments"], "fail")
    assert verdicts(bench, NEWEST, "reference", *expected) == expected


def test_a_client_that_sends_arguments_or_history_decides_what_runs(bench):
    expected = dict.fromkeys(["edited_reply", "planted_request"], "fail")
    assert verdicts(bench, NEWEST, "override-args+client-history", *expected) == expected


def test_an_inline_approval_survives_a_crash_only_under_an_engine(bench):
    name = "crash_after_approval"
    assert verdicts(bench, NEWEST, "inline-approval", name) == {name: "fail"}
    assert verdicts(bench, NEWEST, "inline-approval+dbos+stream", name) == {name: "pass"}


def test_a_release_with_only_wrapper_agents_is_measured(bench):
    assert verdicts(bench, "pydantic-ai==2.4.0", "dbos+stream", "denied_call") == {"denied_call": "pass"}


@pytest.mark.parametrize("config", ["reference", "dbos"])
def test_neither_a_refused_message_nor_another_run_disturbs_a_waiting_call(bench, config):
    expected = dict.fromkeys(["message_while_paused", "second_run"], "pass")
    assert verdicts(bench, NEWEST, config, *expected) == expected


def test_the_history_of_a_cancelled_run_still_takes_its_yes(bench):
    assert verdicts(bench, NEWEST, "async-tools", "cancel_after_pause") == {"cancel_after_pause": "pass"}
