"""What Google ADK's features mend, and what they break."""

import pytest

pytestmark = pytest.mark.real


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
    assert verdicts(bench, "hardened+observers+context", mended) == dict.fromkeys(mended, "pass")


def test_an_mcp_tool_is_gated_over_gemini_but_a_crash_repeats_it_for_want_of_a_key(bench):
    expected = {"denied_call": "pass", "crash_resume": "fail"}
    assert verdicts(bench, "gemini+mcp", expected) == expected


def test_argument_validation_runs_another_value_than_the_approver_saw(bench):
    expected = {"denied_call": "pass", "coerced_arguments": "fail"}
    assert verdicts(bench, "gemini+argument-validation", expected) == expected
