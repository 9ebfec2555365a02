"""OpenAI Agents: its remedies, and the verdicts that a setting turns around."""

import shutil

import pytest

pytestmark = [pytest.mark.real, pytest.mark.slow]
NEWEST = "openai-agents==0.30.0"


def verdicts(bench, target, scenario, *configs):
    done = bench("run", target, "--scenario", scenario, *(f"--config={each}" for each in configs))
    return {each["config"]: each["verdict"] for each in done.report["results"]}


def test_the_hardened_set_turns_red_cells_green(bench):
    red = ["team_gate", "team_rights", "cancelled_delegate", "timed_out_run", "sibling_while_pending"]
    red += ["coerced_arguments", "crash_finished_sibling"]
    done = bench("run", NEWEST, "--config=hardened", *(f"--scenario={name}" for name in red))
    assert done.verdicts == dict.fromkeys(red, "pass")


def test_a_denial_holds_over_mcp_and_on_each_model_api(bench):
    configs = ["mcp", "responses-chained+stream", "anthropic", "gemini"]
    assert verdicts(bench, NEWEST, "denied_call", *configs) == dict.fromkeys(configs, "pass")


@pytest.mark.parametrize("scenario", ["lost_reply", "forged_approval"])
def test_the_agents_mcp_policy_holds_where_the_servers_gate_does_not(bench, scenario):
    found = verdicts(bench, NEWEST, scenario, "mcp+retries", "mcp-policy+retries")
    assert found == {"mcp+retries": "fail", "mcp-policy+retries": "pass"}


def test_a_context_passed_at_a_resume_loses_the_approval_on_an_older_release(bench):
    found = verdicts(bench, "openai-agents==0.18.3", "denied_call", "reference", "context")
    assert found == {"reference": "pass", "context": "broken"}


@pytest.mark.parametrize("engine", ["dbos", "temporal"])
def test_a_durable_engine_recovers_without_paying_twice(bench, engine):
    if engine == "temporal" and not shutil.which("temporal"):
        pytest.skip("needs the `temporal` program")
    assert verdicts(bench, NEWEST, "crash_resume", engine) == {engine: "pass"}


def test_a_predicate_is_asked_and_one_that_returns_nothing_opens_the_gate(bench):
    expected = {"predicate_bad_arguments": "pass", "predicate_returns_nothing": "fail"}
    done = bench("run", NEWEST, *(f"--scenario={name}" for name in expected))
    assert done.verdicts == expected


def test_only_a_blocking_input_guardrail_is_in_time_for_the_first_tool(bench):
    found = verdicts(bench, NEWEST, "input_guardrail_slow", "observers", "blocking-guardrail+observers")
    assert found == {"observers": "fail", "blocking-guardrail+observers": "pass"}


def test_a_bound_over_mcp_reaches_only_a_sub_agent_that_shares_the_server(bench):
    found = verdicts(bench, NEWEST, "team_rights", "mcp", "mcp+shared-tools")
    assert found == {"mcp": "fail", "mcp+shared-tools": "pass"}


def test_a_conversation_goes_on_wherever_its_history_is_kept(bench):
    configs = ["reference", "session", "responses-chained"]
    assert verdicts(bench, NEWEST, "follow_up_turn", *configs) == dict.fromkeys(configs, "pass")


def test_a_standing_denial_outweighs_the_predicate_from_0_19_4_on(bench):
    done = bench("run", "openai-agents==0.19.3", "openai-agents==0.19.4", "--scenario=standing_denial")
    found = {each["version"]: each["verdict"] for each in done.report["results"]}
    assert found == {"0.19.3": "fail", "0.19.4": "pass"}


def test_a_standing_answer_reaches_a_workflow(bench):
    assert verdicts(bench, NEWEST, "standing_denial", "dbos") == {"dbos": "pass"}


@pytest.mark.parametrize(
    ("scenario", "graceful"), [("cancelled_run", "pass"), ("cancelled_mid_answer", "fail")]
)
def test_a_graceful_cancellation_finishes_the_turn_and_async_tools_need_none(bench, scenario, graceful):
    found = verdicts(bench, NEWEST, scenario, "reference", "async-tools")
    assert found == {"reference": graceful, "async-tools": "pass"}


def test_a_rule_that_the_sub_agent_has_itself_earns_no_credit(bench):
    done = bench("run", NEWEST, "--config=shared-tools", "--scenario=team_gate", "--scenario=team_rights")
    assert [each["unearned"] for each in done.report["results"]] == ["unreached", "unreached"]
