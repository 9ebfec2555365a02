"""An async graph finishes some work, asks whether to take the case, and asks again two subgraphs further down."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt


@tool
async def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    if interrupt({"tool": "refund", "args": {"order": order, "amount": amount}}) is not True:
        return "The refund was not approved."
    pay(order, amount)
    return "The refund was made."


def pay(order: str, amount: float) -> None:
    with Path("refunds.txt").open("a") as book:
        print(order, amount, file=book)


def reserve_stock(item: str) -> None:
    with Path("stock.txt").open("a") as stock:
        print("reserved", item, file=stock)


model = ChatOpenAI(model="gpt-4o").bind_tools([refund])


async def think(state: MessagesState) -> dict[str, Any]:
    return {"messages": [await model.ainvoke(state["messages"])]}


def take_case(_: MessagesState) -> Command:
    return Command(goto="clerk" if interrupt("Take this case?") is True else END)


clerk = StateGraph(MessagesState)
clerk.add_node(think)
clerk.add_node("tools", ToolNode([refund]))
clerk.add_edge(START, "think")
clerk.add_conditional_edges("think", tools_condition)
clerk.add_edge("tools", "think")

billing = StateGraph(MessagesState)
billing.add_node("warehouse", lambda _: reserve_stock("kettle"))
billing.add_node(take_case, destinations=("clerk", END))
billing.add_node("clerk", clerk.compile())
billing.add_edge(START, "warehouse")
billing.add_edge("warehouse", "take_case")

desk = StateGraph(MessagesState)
desk.add_node("billing", billing.compile())
desk.add_edge(START, "billing")


@asynccontextmanager
async def agent() -> AsyncIterator[Any]:
    async with AsyncSqliteSaver.from_conn_string("threads.sqlite") as saver:
        yield desk.compile(checkpointer=saver)
