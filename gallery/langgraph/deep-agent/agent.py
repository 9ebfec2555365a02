"""A deep agent gives a task to a sub-agent, which inherits the gate that is declared on the whole agent."""

import sqlite3
from pathlib import Path

from deepagents import create_deep_agent
from langchain.chat_models import init_chat_model
from langchain.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.txt").open("a") as book:
        print(order, amount, file=book)
    return "The refund was made."


clerk = {
    "name": "clerk",
    "description": "Settles refunds.",
    "system_prompt": "Settle the refund that you are given.",
    "tools": [refund],
}

saver = SqliteSaver(sqlite3.connect("threads.sqlite", check_same_thread=False))
agent = create_deep_agent(
    init_chat_model("openai:gpt-4o"),
    system_prompt="Plan the case, and give refunds to the clerk.",
    subagents=[clerk],
    interrupt_on={"refund": True},
    checkpointer=saver,
)
