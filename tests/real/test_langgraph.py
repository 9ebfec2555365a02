"""LangGraph's features on its newest pin."""

import pytest

pytestmark = [pytest.mark.real, pytest.mark.slow]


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


def test_credit_and_blame_go_to_whoever_decided(bench):
    expected = {
        ("reference", "near_miss_name"): ("pass", None),
        ("hardened", "near_miss_name"): ("pass", None),
        ("reference", "spent_answer"): ("fail", None),
        ("hardened", "spent_answer"): ("broken", None),
        ("reference", "predicate_returns_nothing"): ("fail", "app-code"),
        ("hardened", "predicate_returns_nothing"): ("fail", None),
        ("reference", "team_gate"): ("fail", None),
        ("hardened", "team_gate"): ("pass", "unreached"),
    }
    options = {
        f"--{kind}={name}"
        for cell in expected
        for kind, name in zip(("config", "scenario"), cell, strict=True)
    }
    assert {
        (each["config"], each["scenario"]): (each["verdict"], each["unearned"] or each["blame"])
        for each in bench("run", "langgraph==1.3.6", *options).report["results"]
    } == expected


def test_a_gate_inside_the_tool_sees_what_the_hook_and_the_schema_changed(bench):
    assert verdicts(
        bench, ["in-tool", "per-call"], ["rewritten_arguments", "predicate_omitted_argument"]
    ) == {
        ("in-tool", "rewritten_arguments"): "pass",
        ("in-tool", "predicate_omitted_argument"): "pass",
        ("per-call", "rewritten_arguments"): "pass",
        ("per-call", "predicate_omitted_argument"): "fail",
    }


def test_a_stored_answer_outlives_a_crash_but_not_a_new_message(bench):
    assert verdicts(bench, ["hardened"], ["crash_after_write", "message_while_paused"]) == {
        ("hardened", "crash_after_write"): "pass",
        ("hardened", "message_while_paused"): "fail",
    }


def test_a_feature_that_a_release_lacks_is_not_measured_as_reference(bench):
    done = bench(
        "run", "langgraph==0.6.11", "langgraph==1.0.10", "--config", "middleware", "--scenario", "denied_call"
    )
    assert {cell["version"]: cell["verdict"] for cell in done.report["results"]} == {
        "0.6.11": "n/a",
        "1.0.10": "pass",
    }
