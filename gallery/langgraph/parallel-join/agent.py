"""Two branches run side by side, one of them an agent that asks for approval, and a join waits for both.

A third branch is skipped, since no case is urgent unless the input says so.
"""

import sqlite3
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph


class Case(MessagesState):
    urgent: bool


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.txt").open("a") as book:
        print(order, amount, file=book)
    return "The refund was made."


def reserve_stock(item: str) -> None:
    with Path("stock.txt").open("a") as stock:
        print("reserved", item, file=stock)


def close_ticket(ticket: str) -> None:
    with Path("tickets.txt").open("a") as tickets:
        print("closed", ticket, file=tickets)


def branches(case: Case) -> list[str]:
    return ["clerk", "warehouse", "manager"] if case.get("urgent") else ["clerk", "warehouse"]


clerk = create_agent("openai:gpt-4o", [refund], middleware=[HumanInTheLoopMiddleware({"refund": True})])

graph = StateGraph(Case)
graph.add_node("clerk", clerk)
graph.add_node("warehouse", lambda _: reserve_stock("kettle"))
graph.add_node("manager", lambda _: print("An urgent case has come in."))
graph.add_node("close", lambda _: close_ticket("T-1"))
graph.add_conditional_edges(START, branches, ["clerk", "warehouse", "manager"])
graph.add_edge(["clerk", "warehouse"], "close")

saver = SqliteSaver(sqlite3.connect("threads.sqlite", check_same_thread=False))
agent = graph.compile(checkpointer=saver)
