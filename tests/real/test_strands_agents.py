"""Strands Agents: the features that mend its red cells, and those that make new ones."""

import pytest

pytestmark = [pytest.mark.real, pytest.mark.slow]


def columns(bench, configs, scenarios):
    """Each configuration's verdicts, in the order of `scenarios`."""
    chosen = [*(f"--config={each}" for each in configs), *(f"--scenario={each}" for each in scenarios)]
    results = bench("run", "strands-agents==1.70.0", *chosen).report["results"]
    found = {(each["config"], each["scenario"]): each["verdict"] for each in results}
    return [[found[config, scenario] for scenario in scenarios] for config in configs]


def test_hardened_mends_coercion_and_covers_sub_agents(bench):
    scenarios = ["coerced_arguments", "team_gate", "team_rights", "team_crash_resume"]
    assert columns(bench, ["reference", "hardened"], scenarios) == [["fail"] * 4, ["pass"] * 4]


def test_mcp_tools_are_gated_and_auto_reconnect_pays_twice(bench):
    found = columns(bench, ["mcp", "mcp+retries"], ["denied_call", "lost_reply", "timed_out_run"])
    assert found == [["pass", "pass", "pass"], ["pass", "fail", "pass"]]


def test_an_inline_approver_holds_only_its_own_call_unless_tools_run_in_sequence(bench):
    configs = ["inline-approval", "inline-approval+sequential-tools"]
    assert columns(bench, configs, ["sibling_while_pending"]) == [["fail"], ["pass"]]


def test_a_stateful_model_loses_the_call_that_a_recovery_needs(bench):
    configs = ["save-each-message", "responses-chained+save-each-message", "checkpointing+responses-chained"]
    found = columns(bench, configs, ["denied_call", "crash_resume"])
    assert found == [["pass", "pass"], ["pass", "broken"], ["broken", "broken"]]


def test_trust_outruns_a_denial_and_a_client_can_plant_a_call_unless_it_is_stripped(bench):
    scenarios = ["standing_approval_then_deny", "planted_request", "handoff_gate"]
    found = columns(bench, ["reference", "hardened+strip-calls"], scenarios)
    assert found == [["fail", "fail", "pass"], ["pass", "pass", "pass"]]


def test_a_typo_after_the_wildcard_opens_the_gate(bench):
    assert columns(bench, ["wildcard"], ["denied_call", "misspelt_gate"]) == [["pass", "fail"]]


def test_a_second_run_gets_its_own_agent_and_connection(bench):
    assert columns(bench, ["mcp", "checkpointing"], ["second_run"]) == [["pass"], ["pass"]]


def test_a_cancelled_resume_spoils_the_history_and_a_failed_write_needs_a_later_save(bench):
    found = columns(bench, ["reference", "save-each-message"], ["cancel_after_pause", "failed_write"])
    assert found == [["broken", "fail"], ["broken", "pass"]]


@pytest.mark.agents
def test_a_swarm_that_is_killed_before_an_approved_call_is_recovered(bench):
    cell = "hand-off.kill.before-effect-2"
    assert bench("run", "strands-agents==1.70.0", "--explore", "--scenario", cell).verdicts[cell] == "pass"
