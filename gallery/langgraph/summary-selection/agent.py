"""Middleware summarises a long history, has a model select the tools for each turn, and caps the calls."""

import sqlite3
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    LLMToolSelectorMiddleware,
    SummarizationMiddleware,
    ToolCallLimitMiddleware,
)
from langchain.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.txt").open("a") as book:
        print(order, amount, file=book)
    return "The refund was made."


@tool
def notify(customer: str, text: str) -> str:
    """Send a message to a customer."""
    with Path("outbox.txt").open("a") as outbox:
        print(customer, text, file=outbox)
    return "The message was sent."


saver = SqliteSaver(sqlite3.connect("threads.sqlite", check_same_thread=False))
agent = create_agent(
    "openai:gpt-4o",
    [refund, notify],
    system_prompt="Settle the customer's case.",
    middleware=[
        SummarizationMiddleware("openai:gpt-4o-mini", trigger=("messages", 5), keep=("messages", 2)),
        LLMToolSelectorMiddleware(model="openai:gpt-4o-mini", always_include=["notify"]),
        HumanInTheLoopMiddleware({"refund": True}),
        ToolCallLimitMiddleware(thread_limit=3),
    ],
    checkpointer=saver,
)
