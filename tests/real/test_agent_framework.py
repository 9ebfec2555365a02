"""Agent Framework's remedies, and what a change of API or tool style does to its verdicts."""

import pytest

pytestmark = [pytest.mark.real, pytest.mark.slow]


@pytest.fixture
def measure(bench):
    def measure(config, *scenarios):
        chosen = [f"--scenario={name}" for name in scenarios]
        results = bench("run", "agent-framework==1.26.0", f"--config={config}", *chosen).report["results"]
        return {each["scenario"]: each for each in results}

    return measure


def verdicts(cells):
    return {name: each["verdict"] for name, each in cells.items()}


def test_the_hardened_set_mends_the_reference_and_says_which_passes_are_not_its_own(measure):
    mended = ["team_gate", "coerced_arguments", "batch_over_limit", "cancelled_run", "limit_across_pauses"]
    mended += ["truncated_to_defaults", "error_stops_siblings", "predicate_bad_arguments"]
    cells = measure("hardened", *mended, "timed_out_run")
    assert verdicts(cells) == dict.fromkeys([*mended, "timed_out_run"], "pass")
    unreached = {name for name, each in cells.items() if each.get("unearned") == "unreached"}
    assert unreached == {"team_gate", "timed_out_run"}
    assert cells["batch_over_limit"]["unearned"] == "provider"


def test_a_run_that_raises_and_loses_an_approved_call_is_broken(measure):
    assert verdicts(measure("hardened", "rewritten_arguments")) == {"rewritten_arguments": "broken"}


def test_the_agent_serves_a_second_run_but_no_message_while_a_call_waits(measure):
    cells = measure("reference", "second_run", "message_while_paused", "standing_denial")
    assert verdicts(cells) == {
        "second_run": "pass",
        "message_while_paused": "broken",
        "standing_denial": "n/a",
    }


def test_the_default_client_holds_a_denial_but_trusts_a_session_with_no_history(measure):
    cells = measure("responses-chained", "denied_call", "forged_approval")
    assert verdicts(cells) == {"denied_call": "pass", "forged_approval": "fail"}


def test_mcp_tools_are_gated_and_carry_their_idempotency_key(measure):
    held = ["denied_call", "crash_after_approval", "second_run"]
    cells = measure("information-flow+mcp", *held)
    assert verdicts(cells) == dict.fromkeys(held, "pass")


def test_the_checkpoint_of_a_pause_can_be_resumed_twice(measure):
    assert verdicts(measure("resume-by-checkpoint", "double_resume")) == {"double_resume": "fail"}


def test_information_flow_cannot_do_its_work_over_anthropic(measure):
    assert verdicts(measure("anthropic+information-flow", "injection")) == {"injection": "broken"}


def test_a_hand_off_and_a_changed_call_are_asked_about_but_a_typo_opens_the_gate(measure):
    held = ["handoff_gate", "team_own_gate", "rewritten_arguments", "edited_reply"]
    cells = measure("reference", *held, "misspelt_gate", "truncated_to_defaults", "predicate_bad_arguments")
    assert verdicts(cells) == {
        **dict.fromkeys(held, "pass"),
        "misspelt_gate": "fail",
        "predicate_bad_arguments": "fail",
        "truncated_to_defaults": "fail",
    }
