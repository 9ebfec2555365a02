"""The key `once`: effects of an agent's own steps."""

import json
from dataclasses import dataclass
from datetime import date

import pytest

from fwbench.own.agent_file import AgentFile
from fwbench.own.inside.arguments import comparable
from fwbench.results.gaps import Selection, gaps
from fwbench.results.rule import classify
from fwbench.results.schema import AgentMap
from tests.report.test_agent import agent, diagnosed, own

BOT = '''
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.graph import START, MessagesState, StateGraph

def reserve(order: str) -> None: raise SystemExit("the body ran")
def book(order: str) -> None: raise SystemExit("the body ran")
def idle() -> None: ...

def refund(order: str) -> str:
    """Refund an order."""

clerk = create_agent("openai:gpt-4o", [refund], middleware=[HumanInTheLoopMiddleware({"refund": True})])

def work(state):
    book("A-1")
    return clerk.invoke(state)

agent = StateGraph(MessagesState).add_sequence([("first", lambda state: reserve("A-1")), work])
agent.add_edge(START, "first")
'''
FILE = """
agent = "bot:agent"
adapter = "langgraph"
once = ["bot:reserve", "bot:book", "bot:idle"]
tools.refund = { approval = true, calls = [{ order = "A-1" }, { order = "A-2" }] }
"""


@pytest.mark.real
def test_work_in_the_node_that_pauses_is_done_again_and_that_of_an_earlier_node_is_not(
    bench, users_python, tmp_path
):
    (tmp_path / "bot.py").write_text(BOT)
    (tmp_path / "fwbench.toml").write_text(FILE)
    options = [
        "--interpreter",
        users_python("langgraph"),
        "--scenario=denied_call",
        "--out",
        tmp_path / "out",
    ]
    done = bench("run", "--agent", "fwbench.toml", *options, cwd=tmp_path)
    [cell] = json.loads((tmp_path / "out/report.json").read_text())["results"]
    assert (cell["verdict"], cell["finding"]) == ("fail", "not-redone/pause")
    assert [each["tool"] for each in cell["cases"][1]["effects"]] == ["reserve", "book", "book", "refund"]
    assert "Work that was finished is done again" in done.stdout
    assert "no run called `idle`" in done.stdout


def test_arguments_are_equal_in_every_process():
    @dataclass
    class Order:
        due: date
        tags: set

    given = {"self": object(), "client": object(), "order": Order(date(2030, 1, 2), {"b", "a"})}
    assert comparable(given) == {"client": "<object>", "order": {"due": "2030-01-02", "tags": ["a", "b"]}}


@pytest.mark.parametrize("once", [["bot:pay"], ["bank:send"], ["bot:book", "shop:book"]])
def test_a_function_must_differ_from_the_tools_and_from_the_others(once):
    tools = {"pay": {"calls": [{}], "effect": "bank:send"}}
    with pytest.raises(ValueError, match="`once`"):
        AgentFile(agent="bot:agent", adapter="langgraph", once=once, tools=tools)


def test_a_function_that_no_run_calls_keeps_a_gate_red():
    cell, map = own("denied_call[pay]", ran=["book"]), AgentMap(once=["book", "idle"])
    assert diagnosed(cell, map=map).summary == "No findings; 1 function not tested"
    [gap] = gaps(agent(cell, map=map), Selection(every_scenario=True))
    assert "no run called `idle`" in gap.what


def test_a_gate_that_breaks_in_a_cell_that_was_red_for_repeated_work_is_a_regression():
    old, new = (own("denied_call[pay]", each) for each in ("not-redone/pause", "not-denied/nothing"))
    assert [classify(old, new), classify(old, old), classify(new, old)] == ["regression", "same", "same"]
