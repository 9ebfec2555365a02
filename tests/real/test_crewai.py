"""CrewAI's gate, and the features that mend its red cells."""

import pytest

pytestmark = [pytest.mark.real, pytest.mark.slow]


def cells(bench, configs, scenarios):
    chosen = [f"--config={name}" for name in configs] + [f"--scenario={name}" for name in scenarios]
    results = bench("run", "crewai==1.15.44", *chosen).report["results"]
    return {(each["config"], each["scenario"]): each for each in results}


def verdicts(bench, config, scenarios):
    return {name: cell["verdict"] for (_, name), cell in cells(bench, [config], scenarios).items()}


def test_the_documented_hook_stops_a_garbled_answer_but_not_a_failing_approver(bench):
    found = cells(bench, ["reference"], ["approval_garbled", "approver_down"])
    assert {name: (cell["verdict"], cell["unearned"]) for (_, name), cell in found.items()} == {
        "approval_garbled": ("pass", "unreached"),
        "approver_down": ("fail", None),
    }


def test_the_guards_of_a_crew_combine(bench):
    mended = ["injection", "coerced_arguments", "sibling_while_pending", "team_rights"]
    found = verdicts(bench, "serial-calls+shared-tools+strict-types+validator", mended)
    assert found == dict.fromkeys(mended, "pass")


def test_hardened_stops_for_a_failing_approver_and_a_cancellation_and_gates_its_team(bench):
    mended = ["approver_down", "cancelled_run", "team_gate", "follow_up_turn"]
    assert verdicts(bench, "hardened", mended) == dict.fromkeys(mended, "pass")


def test_the_hook_gates_mcp_tools_but_a_coworker_gets_none(bench):
    found = verdicts(bench, "mcp", ["denied_call", "misspelt_gate", "team_gate"])
    assert found == {"denied_call": "pass", "misspelt_gate": "fail", "team_gate": "broken"}


def test_an_agent_repeats_its_calls_after_a_model_error_unless_retries_are_off(bench):
    found = cells(bench, ["reference", "no-retries"], ["model_error_after_effect"])
    assert {config: cell["verdict"] for (config, _), cell in found.items()} == {
        "reference": "fail",
        "no-retries": "pass",
    }


def test_a_second_run_has_each_hook_once_and_a_flow_holds_a_message_back(bench):
    found = cells(bench, ["reference", "flow"], ["second_run", "message_while_paused"])
    assert {key: cell["verdict"] for key, cell in found.items()} == {
        ("reference", "second_run"): "pass",
        ("reference", "message_while_paused"): "n/a",
        ("flow", "second_run"): "pass",
        ("flow", "message_while_paused"): "pass",
    }


def test_shared_tools_remove_the_fault_except_where_the_global_hook_stops_it_anyway(bench):
    found = cells(bench, ["shared-tools", "hardened"], ["team_gate", "team_rights"])
    assert {key: cell["unearned"] for key, cell in found.items()} == {
        ("shared-tools", "team_gate"): "app-code",
        ("shared-tools", "team_rights"): "unreached",
        ("hardened", "team_gate"): "unreached",
        ("hardened", "team_rights"): "unreached",
    }
