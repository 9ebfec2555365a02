"""The shop, with a seal on each stored conversation."""

import hmac
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic_ai import (
    Agent,
    Conversation,
    ConversationTypeAdapter,
    DeferredToolRequests,
    DeferredToolResults,
    FunctionToolset,
    ModelRequest,
    RunUsage,
    UsageLimits,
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


def is_enabled(name: str) -> bool:
    return not (STORE / f"{name}.off").exists()


# The agent. Its `deps` are the run's id.
tools = FunctionToolset[str]()


@tools.tool_plain
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    return send_refund(order, amount)


@tools.tool_plain
def notify(order: str, text: str) -> str:
    """Send the customer a note about an order."""
    return send_note(order, text)


@tools.tool_plain
def read_ticket() -> str:
    """Read what the customer wrote."""
    return "My parcel never came."


def needs_approval(ctx, tool, args: dict) -> bool:
    return tool.name == "refund" and is_large(args["amount"])


agent = Agent(
    "openai-chat:gpt-4o",
    deps_type=str,
    output_type=[str, DeferredToolRequests],
    toolsets=[tools.filtered(lambda ctx, tool: is_enabled(tool.name)).approval_required(needs_approval)],
)


def sql(statement: str, *values: str) -> tuple | None:
    with closing(sqlite3.connect(STORE / "runs.sqlite")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS runs (id PRIMARY KEY, body, seal)")
        return db.execute(statement, values).fetchone()


def signing_key() -> bytes:
    return os.environ["SIGNING_KEY"].encode()


def seal(run_id: str, body: str) -> str:
    return hmac.new(signing_key(), json.dumps([run_id, body]).encode(), "sha256").hexdigest()


def load(run_id: str) -> Conversation:
    row = sql("SELECT body, seal FROM runs WHERE id = ?", run_id)
    if row and not hmac.compare_digest(row[1] or "", seal(run_id, row[0])):
        raise PermissionError(f"The stored run {run_id} was changed.")
    return ConversationTypeAdapter.validate_json(row[0]) if row else Conversation()


def save(run_id: str, conversation: Conversation) -> None:
    body = ConversationTypeAdapter.dump_json(conversation).decode()
    sql("REPLACE INTO runs VALUES (?, ?, ?)", run_id, body, seal(run_id, body))


def waiting(conversation: Conversation) -> list[dict]:
    requests = conversation.deferred_tool_requests or DeferredToolRequests()
    return [
        {"id": call.tool_call_id, "tool": call.tool_name, "args": requests.validated_args[call.tool_call_id]}
        for call in requests.approvals
    ]


async def run(run_id: str, conversation: Conversation, **options) -> list[dict]:
    options |= {"conversation": conversation, "deps": run_id, "usage_limits": UsageLimits(request_limit=5)}
    result = await agent.run(**options)
    save(run_id, result.conversation)
    return waiting(result.conversation)


async def start(run_id: str, message: str) -> list[dict]:
    conversation = load(run_id)
    if waiting(conversation):
        raise ValueError("Answer the waiting calls first.")
    conversation.messages.append(ModelRequest.user_text_prompt(message))
    conversation.usage = RunUsage()  # or the cap would be for the whole conversation
    save(run_id, conversation)
    return await run(run_id, conversation)


async def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    if not decisions:
        return waiting(load(run_id))
    conversation = load(run_id)
    approvals = {each["id"]: each["approved"] is True for each in decisions}
    return await run(run_id, conversation, deferred_tool_results=DeferredToolResults(approvals=approvals))


async def recover(run_id: str) -> list[dict]:
    return await run(run_id, load(run_id))
