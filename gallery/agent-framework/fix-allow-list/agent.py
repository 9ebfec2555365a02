"""The shop, which asks its own data about each call just before it runs."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from agent_framework import (
    Agent,
    AgentSession,
    Content,
    Message,
    ToolApprovalMiddleware,
    function_middleware,
    tool,
)
from agent_framework.openai import OpenAIChatCompletionClient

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


def is_enabled(name: str) -> bool:
    return not (STORE / f"{name}.off").exists()


def is_large(amount: float) -> bool:
    return amount > 100


def tidied(name: str, args: dict) -> dict:
    return {key: str(value).lstrip("#") if key == "order" else value for key, value in args.items()}


# The agent.
@tool(approval_mode="always_require")
async def refund(order: str = "A-9", amount: float = 150.0) -> str:
    """Pay an amount back for an order: by default the flat rate, for the latest order."""
    return send_refund(order, amount)


@tool
async def notify(order: str = "A-9", text: str = "We are looking into it.") -> str:
    """Send the customer a note about an order: by default the usual one, about the latest order."""
    return send_note(order, text)


@tool
async def read_ticket() -> str:
    """Read what the customer wrote."""
    return "My parcel never came."


def is_small_refund(call: Content) -> bool:
    return call.name == "refund" and not is_large((call.parse_arguments() or {}).get("amount", 0))


@function_middleware
async def tidy(context, call_next):
    context.arguments = tidied(context.function.name, context.arguments)
    await call_next()


@function_middleware
async def allowed_only(context, call_next):
    name, orders = context.function.name, orders_of(context.session.session_id)
    if not is_enabled(name):
        context.result = "This tool is switched off."
    elif name != "read_ticket" and context.arguments.get("order") not in orders:
        context.result = "Name one of this customer's orders."
    else:
        await call_next()


agent = Agent(
    OpenAIChatCompletionClient(model="gpt-4o", function_invocation_configuration={"max_iterations": 8}),
    middleware=[ToolApprovalMiddleware(auto_approval_rules=[is_small_refund]), tidy, allowed_only],
)


def query(sql: str, *values: str) -> list[tuple]:
    with closing(sqlite3.connect(STORE / "runs.sqlite")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS runs (id PRIMARY KEY, state)")
        return db.execute(sql, values).fetchall()


def load(run_id: str) -> dict:
    rows = query("SELECT state FROM runs WHERE id = ?", run_id)
    new = {"session": AgentSession(session_id=run_id).to_dict(), "input": None, "requests": {}}
    return json.loads(rows[0][0]) if rows else new


def save(run_id: str, state: dict, **changes) -> dict:
    state = state | changes
    query("INSERT OR REPLACE INTO runs VALUES (?, ?)", run_id, json.dumps(state))
    return state


def waiting(state: dict) -> list[dict]:
    calls = {key: Content.from_dict(each).function_call for key, each in state["requests"].items()}
    return [
        {"id": key, "tool": call.name, "args": call.parse_arguments() or {}} for key, call in calls.items()
    ]


async def run(run_id: str, state: dict) -> list[dict]:
    """The input stays in the store until the agent has returned, so a recovery can send it again."""
    if state["input"]:
        message, session = Message.from_dict(state["input"]), AgentSession.from_dict(state["session"])
        tools = [refund, notify, read_ticket]
        result = await agent.run(message, session=session, tools=tools)
        answered = {each.id for each in message.contents}
        requests = {key: each for key, each in state["requests"].items() if key not in answered}
        requests |= {each.id: each.to_dict() for each in result.user_input_requests}
        state = save(run_id, state, session=session.to_dict(), input=None, requests=requests)
    return waiting(state)


async def start(run_id: str, message: str) -> list[dict]:
    state = load(run_id)
    return await run(run_id, save(run_id, state, input=Message("user", [message]).to_dict()))


async def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    state = load(run_id)
    said = {each["id"]: each["approved"] is True for each in decisions}
    requests = [Content.from_dict(each) for key, each in state["requests"].items() if key in said]
    if not requests:
        return waiting(state)
    answers = Message("user", [each.to_function_approval_response(said[each.id]) for each in requests])
    return await run(run_id, save(run_id, state, input=answers.to_dict()))


async def recover(run_id: str) -> list[dict]:
    return await run(run_id, load(run_id))
