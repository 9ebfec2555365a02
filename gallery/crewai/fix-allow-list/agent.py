"""The shop, whose tools touch only the orders of the customer in the conversation."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from crewai import LLM, Agent, Crew, Task
from crewai.hooks import HookAborted, InterceptionPoint, ToolCallHookContext, on
from crewai.tools import tool

STORE = Path(os.environ.get("SHOP_STORE", "."))


# These stand in for your own services and data.
def record(name: str, args: dict, key: str | None) -> str:
    with closing(sqlite3.connect(STORE / "services.sqlite")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS effects (tool, args, key UNIQUE)")
        db.execute("INSERT OR IGNORE INTO effects VALUES (?, ?, ?)", (name, json.dumps(args), key))
    return "Done."


def send_refund(order: str, amount: float, key: str | None = None) -> str:
    return record("refund", {"order": order, "amount": amount}, key)


def send_note(order: str, text: str, key: str | None = None) -> str:
    return record("notify", {"order": order, "text": text}, key)


def orders_of(run_id: str) -> list[str]:
    return [f"A-{number}" for number in range(1, 10)]


def is_large(amount: float) -> bool:
    return amount > 100


def approver(name: str, args: dict) -> bool:
    return input(f"Run {name} with {args}? ") == "yes"


# The agent.
@tool
def refund(order: str = "A-9", amount: float = 150.0) -> str:
    """Pay an amount back for an order: by default the flat rate, for the latest order."""
    return send_refund(order, amount)


@tool
def notify(order: str, text: str) -> str:
    """Send the customer a note about an order."""
    return send_note(order, text)


@tool
def read_ticket() -> str:
    """Read what the customer wrote."""
    return "My parcel never came."


@on(InterceptionPoint.PRE_TOOL_CALL)
def own_orders_only(context: ToolCallHookContext) -> None:
    try:
        orders = orders_of(context.crew.name)
    except Exception as error:  # CrewAI would swallow it, and run the call
        raise HookAborted(reason="The orders could not be read.") from error
    if context.tool_name != "read_ticket" and context.tool_input.get("order") not in orders:
        raise HookAborted(reason="Name one of this customer's orders.")


@on(InterceptionPoint.PRE_TOOL_CALL, tools=["refund"])
def ask_first(context: ToolCallHookContext) -> None:
    args = context.tool_input
    if is_large(args.get("amount", 0)) and approver(context.tool_name, args) is not True:
        raise HookAborted(reason="The refund was not approved.")


def build(run_id: str = "default") -> Crew:
    clerk = Agent(
        role="Support",
        goal="Settle tickets.",
        backstory="You are fair.",
        llm=LLM(model="openai/gpt-4o"),
        tools=[refund, notify, read_ticket],
        max_iter=5,
    )
    task = Task(description="Answer the last message:\n{chat}", expected_output="A reply.", agent=clerk)
    return Crew(name=run_id, agents=[clerk], tasks=[task])


def sql(statement: str, *values) -> list[tuple]:
    with closing(sqlite3.connect(STORE / "chats.sqlite")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS chat (run_id, speaker, text)")
        return db.execute(statement, values).fetchall()


def start(run_id: str, message: str) -> list[dict]:
    sql("INSERT INTO chat VALUES (?, 'customer', ?)", run_id, message)
    return recover(run_id)


def recover(run_id: str) -> list[dict]:
    """Answer the last message, unless that has been done. No call waits, since the hook asks at once."""
    chat = sql("SELECT speaker, text FROM chat WHERE run_id = ? ORDER BY rowid", run_id)
    if chat and chat[-1][0] == "customer":
        reply = build(run_id).kickoff(inputs={"chat": json.dumps(chat)})
        sql("INSERT INTO chat VALUES (?, 'shop', ?)", run_id, reply.raw)
    return []
