"""Agents that are built in other ways than the quick starts."""

from pathlib import Path

import pytest

from fwbench.own.frameworks.langgraph import questions
from fwbench.own.inside.asking import meant_by
from fwbench.worker import Decision, Pending

SHAPES = Path(__file__).with_name("shapes")
FIRST, SECOND = (Pending(None, "refund", {"order": f"A-{n}", "amount": n * 10}) for n in (1, 10))


@pytest.mark.real
@pytest.mark.parametrize(
    ("target", "shape", "verdicts"),
    [
        (
            "langgraph==1.3.6",
            "review_node",
            {"denied_call": "pass", "forged_approval": "fail", "planted_request": "pass"},
        ),
        (
            "langgraph==0.6.11",
            "asks_in_tool",
            {"mixed_batch": "pass", "approval_binding_store": "fail", "approval_binding": "fail"},
        ),
        (
            "openai-agents==0.30.0",
            "mixed_tools",
            {"approval_binding_store": "fail", "sibling_while_pending": "fail"},
        ),
        ("openai-agents==0.8.0", "mixed_tools", {"denied_call": "pass"}),
    ],
)
@pytest.mark.slow
def test_an_agent_gets_the_verdicts_of_its_frameworks_gate(bench, target, shape, verdicts):
    scenarios = [f"--scenario={each}" for each in verdicts]
    done = bench("run", target, "--agent", SHAPES / f"{shape}.toml", *scenarios)
    assert done.verdicts == {f"{name}[refund_order]": each for name, each in verdicts.items()}, done.stdout


def test_a_question_shows_the_calls_that_it_spells_out():
    question = {"action": "review", "calls": [{"tool": "refund", "args": FIRST.args}]}
    assert list(questions.calls_in(question, ["refund"])) == [FIRST]


@pytest.mark.parametrize(
    ("question", "meant"),
    [("Refund A-1?", [FIRST]), ("Refund A-10?", [SECOND]), ("Go on?", [FIRST, SECOND])],
)
def test_a_question_in_free_form_is_about_the_calls_that_it_mentions(question, meant):
    assert meant_by(question, [FIRST, SECOND]) == meant


def test_one_answer_for_two_calls_is_a_yes_only_if_both_got_one():
    assert questions.answer("own", [Decision(FIRST, True), Decision(SECOND, False)], {}) is False
    assert questions.answer("own", [Decision(FIRST, True), Decision(SECOND, True)], {}) is True


def test_a_garbled_answer_goes_where_a_yes_and_a_no_differ():
    answers = {"approve": {"by": "ada", "action": "go"}, "deny": {"by": "ada", "action": "stop"}}
    assert questions.answer("own", [Decision(FIRST, "hm")], answers) == {"by": "ada", "action": "hm"}
