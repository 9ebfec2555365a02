"""One branch fails and its error handler makes up for it, while an agent in another branch asks for approval."""

import sqlite3
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.errors import NodeError
from langgraph.graph import START, MessagesState, StateGraph


class Case(MessagesState):
    pickup: str


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.txt").open("a") as book:
        print(order, amount, file=book)
    return "The refund was made."


def open_ticket(subject: str) -> None:
    with Path("tickets.txt").open("a") as tickets:
        print("opened", subject, file=tickets)


def book_pickup(_: Case) -> dict[str, str]:
    """Fails while the courier has published no free slots."""
    return {"pickup": Path("slots.txt").read_text().splitlines()[0]}


def book_by_hand(_: Case, error: NodeError) -> dict[str, str]:
    open_ticket(f"{error.node} failed")
    return {"pickup": "to be agreed"}


clerk = create_agent("openai:gpt-4o", [refund], middleware=[HumanInTheLoopMiddleware({"refund": True})])

graph = StateGraph(Case)
graph.add_node("clerk", clerk)
graph.add_node(book_pickup, error_handler=book_by_hand)
graph.add_edge(START, "clerk")
graph.add_edge(START, "book_pickup")

saver = SqliteSaver(sqlite3.connect("threads.sqlite", check_same_thread=False))
agent = graph.compile(checkpointer=saver)
