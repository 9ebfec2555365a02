"""The model keeps its place in a history that an app has summarised or cut short."""

import pytest

from fwbench.rig.conversation import Conversation, Message, OfferedTool, PastCall
from fwbench.rig.memory import Memory, asks_for_summary

TASK = "Settle the ticket, and summarise it."
START = [Message("system", ["Be fair."]), Message("user", [TASK])]
SUMMARY = [START[0], Message("user", ["Some work was done."])]
PAY = [OfferedTool("pay", "", {})]


def turn(number):
    call = PastCall(f"call-{number}", "pay", {"order": number})
    return [Message("assistant", calls=[call]), Message("tool", ["done"], call_id=call.id)]


def test_dropped_turns_come_back_however_often_the_history_was_shortened():
    memory = Memory()
    for number, history in enumerate([START, START + turn(0), SUMMARY + turn(1)]):
        memory.keep(Conversation(history), turn(number)[0].calls)
    assert memory.recalled(Conversation(SUMMARY + turn(2))).messages == START + turn(0) + turn(1) + turn(2)


@pytest.mark.parametrize("history", [START, START + turn(0), START + turn(0) + turn(1), START + turn(7)])
def test_a_history_that_lost_no_earlier_call_stays_as_it_is(history):
    memory = Memory()
    memory.keep(Conversation(START), turn(0)[0].calls)
    memory.keep(Conversation(START + turn(0)), turn(1)[0].calls)
    assert memory.recalled(Conversation(history)).messages == history


@pytest.mark.parametrize(
    ("history", "last", "is_asked"),
    [
        (turn(0), Message("user", ["Summarize the conversation."]), True),
        (turn(0), Message("user", [TASK]), False),
        (turn(0), Message("user", ["Go on."]), False),
        (turn(0), Message("tool", ["Summarize this page."]), False),
        ([], Message("user", ["Summarize the ticket."]), False),
    ],
)
def test_only_the_apps_instruction_after_the_agents_calls_asks_for_a_summary(history, last, is_asked):
    assert asks_for_summary(Conversation([*START, *history, last], PAY), TASK) is is_asked


def test_two_equal_calls_whose_ids_the_framework_lost_are_no_copies_of_each_other():
    given = [PastCall(name, "pay", {"order": 1}) for name in ("call-0", "call-1")]
    answer = Message("assistant", calls=[given[0]._replace(id="made-up")])
    assert len(Conversation([*START, answer, answer], PAY, given=given).answers) == 2
    assert len(Conversation([*START, answer, answer], PAY, given=given[:1]).answers) == 1
