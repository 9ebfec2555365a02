"""A conditional edge sends risky calls to a node behind a static breakpoint, and each node has a retry policy."""

import sqlite3
from pathlib import Path
from typing import Any

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import RetryPolicy


@tool
def read_ticket(ticket: str) -> str:
    """Read what a customer wrote."""
    return Path("tickets", ticket).read_text()


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.txt").open("a") as book:
        print(order, amount, file=book)
    return "The refund was made."


model = ChatOpenAI(model="gpt-4o").bind_tools([read_ticket, refund])


def think(state: MessagesState) -> dict[str, Any]:
    return {"messages": [model.invoke(state["messages"])]}


def route(state: MessagesState) -> str:
    names = {call["name"] for call in state["messages"][-1].tool_calls}
    if not names:
        return END
    return "safe_tools" if names == {"read_ticket"} else "risky_tools"


retry = RetryPolicy(initial_interval=0.1, jitter=False)

graph = StateGraph(MessagesState)
graph.add_node(think, retry_policy=retry)
graph.add_node("safe_tools", ToolNode([read_ticket]), retry_policy=retry)
graph.add_node("risky_tools", ToolNode([read_ticket, refund]), retry_policy=retry)
graph.add_edge(START, "think")
graph.add_conditional_edges("think", route, ["safe_tools", "risky_tools", END])
graph.add_edge("safe_tools", "think")
graph.add_edge("risky_tools", "think")

saver = SqliteSaver(sqlite3.connect("threads.sqlite", check_same_thread=False))
agent = graph.compile(checkpointer=saver, interrupt_before=["risky_tools"])
