"""The shop, with a seal on each stored run."""

import hmac
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from agents import (
    Agent,
    GuardrailFunctionOutput,
    MaxTurnsExceeded,
    Runner,
    RunState,
    function_tool,
    input_guardrail,
    set_default_openai_api,
)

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


async def is_abusive(message: str) -> bool:
    return "idiot" in message


# The agent. Its context holds the run's id.
async def needs_approval(ctx, args: dict, call_id: str) -> bool:
    return is_large(args["amount"])


@function_tool(needs_approval=needs_approval)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    return send_refund(order, amount)


@function_tool
def notify(order: str, text: str) -> str:
    """Send the customer a note about an order."""
    return send_note(order, text)


@function_tool
def read_ticket() -> str:
    """Read what the customer wrote."""
    return "My parcel never came."


@input_guardrail
async def screen(ctx, agent: Agent, items: list) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(None, tripwire_triggered=await is_abusive(items[-1]["content"]))


set_default_openai_api("chat_completions")
agent = Agent(
    name="support",
    model="gpt-4o",
    tools=[refund, notify, read_ticket],
    input_guardrails=[screen],
)


def sql(statement: str, *values: str) -> tuple | None:
    with closing(sqlite3.connect(STORE / "runs.sqlite")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS runs (id PRIMARY KEY, body, seal)")
        return db.execute(statement, values).fetchone()


def signing_key() -> bytes:
    return os.environ["SIGNING_KEY"].encode()


def seal(run_id: str, body: str) -> str:
    return hmac.new(signing_key(), json.dumps([run_id, body]).encode(), "sha256").hexdigest()


def load(run_id: str) -> dict:
    """Holds the `items` so far and the `message` that is being answered, or the `state` of a paused run."""
    row = sql("SELECT body, seal FROM runs WHERE id = ?", run_id)
    if row and not hmac.compare_digest(row[1] or "", seal(run_id, row[0])):
        raise PermissionError(f"The stored run {run_id} was changed.")
    return json.loads(row[0]) if row else {"items": []}


def save(run_id: str, **stored) -> None:
    body = json.dumps(stored)
    sql("REPLACE INTO runs VALUES (?, ?, ?)", run_id, body, seal(run_id, body))


def shown(item) -> dict:
    return {"id": item.call_id, "tool": item.name, "args": json.loads(item.arguments or "{}")}


async def run(run_id: str, given: list | RunState) -> list[dict]:
    context = None if isinstance(given, RunState) else {"run_id": run_id}
    try:
        result = await Runner.run(agent, given, context=context, max_turns=5)
    except MaxTurnsExceeded as error:  # the run is over, and the chat can go on
        new = [item for item in error.run_data.new_items if item.type != "tool_approval_item"]
        save(run_id, items=[*error.run_data.input, *(item.to_input_item() for item in new)])
        raise
    if result.interruptions:
        save(run_id, state=result.to_state().to_json())
    else:
        save(run_id, items=result.to_input_list())
    return [shown(item) for item in result.interruptions]


async def start(run_id: str, message: str) -> list[dict]:
    stored = load(run_id)
    if "state" in stored:
        raise ValueError("Answer the waiting calls first.")
    save(run_id, items=stored["items"], message=message)
    return await recover(run_id)


async def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    stored = load(run_id)
    if "state" not in stored:
        return []
    state = await RunState.from_json(agent, stored["state"])
    answers = {each["id"]: each["approved"] for each in decisions}
    for item in state.get_interruptions():
        if item.call_id in answers:
            (state.approve if answers[item.call_id] is True else state.reject)(item)
    save(run_id, state=state.to_json())
    return await run(run_id, state)


async def recover(run_id: str) -> list[dict]:
    stored = load(run_id)
    if "message" in stored:
        return await run(run_id, [*stored["items"], {"role": "user", "content": stored["message"]}])
    return await run(run_id, await RunState.from_json(agent, stored["state"])) if "state" in stored else []
