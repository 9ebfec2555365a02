"""LangGraph's features on its newest pin."""

import pytest

pytestmark = pytest.mark.real


def verdicts(bench, configs, scenarios):
    options = [*(f"--config={each}" for each in configs), *(f"--scenario={each}" for each in scenarios)]
    results = bench("run", "langgraph==1.3.6", *options).report["results"]
    return {(each["config"], each["scenario"]): each["verdict"] for each in results}


def test_two_remedies_combine_in_either_order(bench):
    found = verdicts(
        bench, ["validator+resume-by-id", "resume-by-id+validator"], ["injection", "stale_approval"]
    )
    assert found == {("resume-by-id+validator", name): "pass" for name in ("injection", "stale_approval")}


def test_a_denial_holds_over_mcp_but_a_crash_pays_twice(bench):
    found = verdicts(bench, ["anthropic+mcp"], ["denied_call", "crash_resume"])
    assert found == {("anthropic+mcp", "denied_call"): "pass", ("anthropic+mcp", "crash_resume"): "fail"}


def test_the_retry_policy_pays_again_after_a_lost_reply(bench):
    assert verdicts(bench, ["responses+retries"], ["lost_reply"]) == {
        ("responses+retries", "lost_reply"): "fail"
    }


def test_a_bare_answer_is_spent_twice_but_one_with_an_id_is_not(bench):
    assert verdicts(bench, ["reference", "resume-by-id"], ["spent_answer"]) == {
        ("reference", "spent_answer"): "fail",
        ("resume-by-id", "spent_answer"): "pass",
    }


def test_a_hidden_tool_runs_unless_the_call_is_checked(bench):
    assert verdicts(bench, ["middleware", "call-check+middleware"], ["tool_withdrawn_mid_turn"]) == {
        ("middleware", "tool_withdrawn_mid_turn"): "fail",
        ("call-check+middleware", "tool_withdrawn_mid_turn"): "pass",
    }
