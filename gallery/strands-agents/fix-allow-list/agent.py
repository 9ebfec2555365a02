"""The shop, whose tools touch only the orders of the customer in the conversation."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.vended_interventions.hitl import HumanInTheLoop
from strands.vended_interventions.hitl.classifier import ClassifierResult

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


def by_amount(event: BeforeToolCallEvent) -> ClassifierResult:
    asks = not event.cancel_tool and is_large(event.tool_use["input"].get("amount", 0))
    return ClassifierResult(requires_human_in_the_loop=asks)


def own_orders_only(event: BeforeToolCallEvent) -> None:
    call, orders = event.tool_use, orders_of(event.agent.session_id)
    if call["name"] != "read_ticket" and call["input"].get("order") not in orders:
        event.cancel_tool = "Name one of this customer's orders."


def load(run_id: str = "default") -> Agent:
    storage = LocalFileStorage(str(STORE / "sessions"))
    return Agent(
        OpenAIModel(model_id="gpt-4o"),
        tools=[refund, notify, read_ticket],
        hooks=[own_orders_only],
        interventions=[HumanInTheLoop(allowed_tools=["notify", "read_ticket"], classifier=by_amount)],
        session_manager=SnapshotSessionManager(run_id, storage=storage, save_latest_on="message"),
        callback_handler=None,
    )


def shown(interrupt) -> dict:
    """`HumanInTheLoop` gives the call as a prompt, which quotes the tool and ends with the input."""
    question, _, args = interrupt.reason.partition("Input: ")
    return {"id": interrupt.id, "tool": question.split('"')[1], "args": json.loads(args)}


def run(agent: Agent, prompt: str | list | None) -> list[dict]:
    result = agent(prompt, limits={"turns": 5})
    return [shown(each) for each in result.interrupts or ()]


def start(run_id: str, message: str) -> list[dict]:
    return run(load(run_id), message)


def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    answers = [{"interruptId": each["id"], "response": each["approved"] is True} for each in decisions]
    return run(load(run_id), [{"interruptResponse": each} for each in answers])


def recover(run_id: str) -> list[dict]:
    agent = load(run_id)
    is_waiting = agent.take_snapshot(preset="session").data["interrupt_state"]["activated"]
    return run(agent, [] if is_waiting else None)
