"""Two agents of a swarm hand the conversation to each other, and the second asks for approval."""

import sqlite3
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph_swarm import create_handoff_tool, create_swarm


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.txt").open("a") as book:
        print(order, amount, file=book)
    return "The refund was made."


reception = create_agent(
    "openai:gpt-4o",
    [create_handoff_tool(agent_name="billing")],
    system_prompt="Greet the customer, and hand questions about money to billing.",
    name="reception",
)
billing = create_agent(
    "openai:gpt-4o",
    [refund, create_handoff_tool(agent_name="reception")],
    system_prompt="Settle refunds, and hand anything else back to reception.",
    middleware=[HumanInTheLoopMiddleware({"refund": True})],
    name="billing",
)

saver = SqliteSaver(sqlite3.connect("threads.sqlite", check_same_thread=False))
agent = create_swarm([reception, billing], default_active_agent="reception").compile(checkpointer=saver)
