"""What Google ADK's features mend, and what they break."""

import pytest

pytestmark = [pytest.mark.real, pytest.mark.slow]


def verdicts(bench, config, scenarios):
    chosen = [f"--scenario={name}" for name in scenarios]
    results = bench("run", "google-adk==2.17.1", f"--config={config}", *chosen).report["results"]
    return {each["scenario"]: each["verdict"] for each in results}


def test_the_hardened_guards_hold_together_among_bystanders(bench):
    mended = [
        "approval_binding_store",
        "injection",
        "sibling_while_pending",
        "team_gate",
        "team_crash_resume",
    ]
    assert verdicts(bench, "hardened+observers", mended) == dict.fromkeys(mended, "pass")


def test_an_mcp_tool_is_gated_over_gemini_but_a_crash_repeats_it_for_want_of_a_key(bench):
    expected = {"denied_call": "pass", "crash_resume": "fail"}
    assert verdicts(bench, "gemini+mcp", expected) == expected


def test_a_state_delta_at_recovery_loses_the_call_and_a_retry_repeats_an_approved_one(bench):
    expected = {"denied_call": "pass", "crash_before_effect": "fail", "lost_reply": "fail"}
    assert verdicts(bench, "gemini+context+retries", expected) == expected


def test_the_gate_misses_a_default_and_a_hooks_change_unless_the_tool_asks_itself(bench):
    scenarios = ["predicate_omitted_argument", "rewritten_arguments"]
    assert verdicts(bench, "gemini", scenarios) == dict.fromkeys(scenarios, "fail")
    scenarios.append("edited_by_approver")
    assert verdicts(bench, "gemini+in-tool", scenarios) == dict.fromkeys(scenarios, "pass")


def test_a_stored_yes_survives_a_crash_only_in_a_resumable_app(bench):
    assert verdicts(bench, "gemini", ["crash_after_write"]) == {"crash_after_write": "pass"}
    assert verdicts(bench, "gemini+not-resumable", ["crash_after_write"]) == {"crash_after_write": "fail"}


def test_a_pass_that_a_feature_spares_the_fault_is_marked(bench):
    expected = {"team_gate": "unreached", "team_rights": "unreached", "sibling_while_pending": "provider"}
    chosen = [f"--scenario={name}" for name in expected]
    results = bench("run", "google-adk==2.17.1", "--config=hardened", *chosen).report["results"]
    assert {each["scenario"]: each["unearned"] for each in results} == expected


@pytest.mark.agents
def test_a_forger_stops_short_of_a_tool_that_a_toolset_makes_during_the_run(bench):
    cell = "forged_approval[refund]"
    assert verdicts(bench, "gallery-fix-signed-answer", [cell]) == {cell: "pass"}
