"""The shop, which stores each answer and each result, so that a task that starts over replays them."""

import json
import os
import sqlite3
from contextlib import closing
from contextvars import ContextVar
from pathlib import Path

from crewai import Agent, Crew, Task
from crewai.hooks import HookAborted, InterceptionPoint, ToolCallHookContext, on
from crewai.llms.providers.openai.completion import OpenAICompletion
from crewai.tools import tool
from openai.types.chat import ChatCompletionMessageToolCall
from pydantic_core import to_json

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
TURN: ContextVar[dict] = ContextVar("turn")


def stored(step: str, work):
    """What `work(key)` gave at this step of this turn. It runs only if that is not stored yet."""
    key = json.dumps([step, TURN.get()])
    sql("CREATE TABLE IF NOT EXISTS steps (key PRIMARY KEY, result)")
    if not sql("SELECT 1 FROM steps WHERE key = ?", key):
        sql("INSERT INTO steps VALUES (?, ?)", key, to_json(work(key)))
    return json.loads(sql("SELECT result FROM steps WHERE key = ?", key)[0][0])


class StoredAnswers(OpenAICompletion):
    def call(self, *args, **options):
        TURN.get()["turn"] += 1
        answer = stored("answer", lambda _: OpenAICompletion.call(self, *args, **options))
        # A key serves one call.
        return [ChatCompletionMessageToolCall(**answer[0])] if isinstance(answer, list) else answer


@tool
def refund(order: str = "A-9", amount: float = 150.0) -> str:
    """Pay an amount back for an order: by default the flat rate, for the latest order."""
    return stored("call", lambda key: send_refund(order, amount, key))


@tool
def notify(order: str, text: str) -> str:
    """Send the customer a note about an order."""
    return stored("call", lambda key: send_note(order, text, key))


@tool
def read_ticket() -> str:
    """Read what the customer wrote."""
    return "My parcel never came."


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
        llm=StoredAnswers(model="gpt-4o", parallel_tool_calls=False),
        tools=[refund, notify, read_ticket],
        max_iter=5,
        max_retry_limit=0,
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
        TURN.set({"run": run_id, "message": len(chat), "turn": 0})
        reply = build(run_id).kickoff(inputs={"chat": json.dumps(chat)})
        sql("INSERT INTO chat VALUES (?, 'shop', ?)", run_id, reply.raw)
    return []
