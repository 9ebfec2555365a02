"""The functional API: an entrypoint replays its finished tasks, and asks about each call before any of them runs."""

import sqlite3
from pathlib import Path

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.func import entrypoint, task
from langgraph.types import interrupt

MAX_TURNS = 4


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.txt").open("a") as book:
        print(order, amount, file=book)
    return "The refund was made."


@task
def reserve_stock(item: str) -> None:
    with Path("stock.txt").open("a") as stock:
        print("reserved", item, file=stock)


TOOLS = {"refund": refund}
model = ChatOpenAI(model="gpt-4o").bind_tools([refund])


@task
def think(messages: list[AnyMessage]) -> AIMessage:
    return model.invoke(messages)


@task
def act(call: ToolCall, approved: bool) -> ToolMessage:
    if not approved or call["name"] not in TOOLS:
        return ToolMessage("This call was refused.", tool_call_id=call["id"])
    return TOOLS[call["name"]].invoke(call)


saver = SqliteSaver(sqlite3.connect("threads.sqlite", check_same_thread=False))


@entrypoint(checkpointer=saver)
def agent(messages: list[AnyMessage]) -> str:
    reserve_stock("kettle").result()
    for _ in range(MAX_TURNS):
        answer = think(messages).result()
        if not answer.tool_calls:
            return str(answer.content)
        approvals = [interrupt(call) is True for call in answer.tool_calls]
        results = [act(call, yes) for call, yes in zip(answer.tool_calls, approvals, strict=True)]
        messages = [*messages, answer, *(each.result() for each in results)]
    return "The case needs a person."
