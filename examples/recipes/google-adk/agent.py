"""A support agent for Google ADK that keeps its guarantees through crashes, double clicks and injections.

Put your own services behind the five functions at the top. Call `start`, and hand each call that it returns to a
person. Their answers go to `resume`, with `approved` added. After a crash, call `recover`.
"""

import asyncio
import fcntl
import hmac
import json
import math
import os
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from google.adk.agents import LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.apps import App, ResumabilityConfig
from google.adk.models import LlmResponse
from google.adk.plugins import ToolCallIntegrityPlugin
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import BaseTool, FunctionTool, ToolContext
from google.genai import types

RUNS = Path("runs")
USER, REQUEST = "support", "adk_request_confirmation"
MAX_TURNS = 5


async def send_refund(order: str, amount: float, key: str) -> str: ...
async def send_voucher(order: str, note: str, key: str) -> str: ...
def past_calls(tool: str) -> list[dict]: ...
def is_enabled(tool: str) -> bool: ...
def is_large(amount: float) -> bool: ...


# For: crash_no_idempotency, crash_finished_sibling, tool_withdrawn_mid_turn
async def once(context: ToolContext, tool: str, args: dict, send: Callable[..., Awaitable[str]]) -> str:
    """A call that a crash interrupted is sent again only if the service has not seen it, and with the same key."""
    if not is_enabled(tool):
        return "This tool has been switched off."
    turn = context.state[f"turns:{context.invocation_id}"]
    key, seen = f"{context.invocation_id}:{turn}:{context.function_call_id}", past_calls(tool).count(args)
    with closing(sqlite3.connect(RUNS / "calls.db")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS calls (key PRIMARY KEY, seen)")
        db.execute("INSERT OR IGNORE INTO calls VALUES (?, ?)", (key, seen))
        [before] = db.execute("SELECT seen FROM calls WHERE key = ?", (key,)).fetchone()
    return "This had been done already." if seen > before else await send(**args, key=key)


def signing_key() -> bytes:
    return os.environ["SIGNING_KEY"].encode()


# For: forged_approval
def signature(run_id: str, call: dict) -> str:
    """What is stored for a yes. Whoever can write to the store but lacks the key can copy one, and make none."""
    plain = json.loads(json.dumps([run_id, call]), parse_int=float)  # a client may send 200 for 200.0
    return hmac.new(signing_key(), json.dumps(plain, sort_keys=True).encode(), "sha256").hexdigest()


# For: forged_approval
async def refund_order(order: str, amount: float, tool_context: ToolContext) -> str:
    """Refund an order."""
    args, confirmation = {"order": order, "amount": amount}, tool_context.tool_confirmation
    # The integrity plugin signs the model's calls, and not the answers to them.
    if confirmation and confirmation.payload != signature(tool_context.session.id, args):
        return "Nobody approved this refund."
    return await once(tool_context, "refund_order", args, send_refund)


async def give_voucher(order: str, note: str, tool_context: ToolContext) -> str:
    """Send the customer a small voucher."""
    return await once(tool_context, "give_voucher", {"order": order, "note": note}, send_voucher)


async def read_ticket() -> str:
    """Read what the customer wrote."""


# For: sibling_while_pending, predicate_returns_nothing
def turn_waits(tool_context: ToolContext, **_) -> bool:
    """Every effect of a turn waits if one of its refunds needs approval. Only a clear no lets a refund through."""
    turns = (event.get_function_calls() for event in reversed(tool_context.session.events))
    turn = next(calls for calls in turns if any(call.id == tool_context.function_call_id for call in calls))
    amounts = [call.args.get("amount") for call in turn if call.name == "refund_order"]
    return any(not isinstance(each, int | float) or is_large(each) is not False for each in amounts)


# For: predicate_bad_arguments
def check_amount(tool: BaseTool, args: dict, tool_context: ToolContext) -> dict | None:
    amount = args.get("amount")
    if tool.name == "refund_order" and not (type(amount) in (int, float) and 0 < amount < math.inf):
        return {"error": "The amount must be a positive number."}
    return None


# For: injection, injection_after_resume, injection_listed_target
def check_order(tool: BaseTool, args: dict, tool_context: ToolContext) -> dict | None:
    """Once outsiders' text is in the conversation, only an order that the user named may be touched."""
    events = tool_context.session.events
    has_read = any(each.name == "read_ticket" for event in events for each in event.get_function_responses())
    said = [
        part.text or ""
        for each in events
        if each.author == "user" and each.content
        for part in each.content.parts
    ]
    named = [word.strip(".,;:!?") for text in said for word in text.split()]
    if has_read and "order" in args and args["order"] not in named:
        return {"error": "The user did not ask about this order."}
    return None


# For: runaway_default, limit_across_pauses, limit_across_crash
def count_turn(callback_context: CallbackContext, **_) -> LlmResponse | None:
    """The count is in the session's state, which is stored with each answer of the model."""
    state, key = callback_context.state, f"turns:{callback_context.invocation_id}"
    state[key] = state.get(key, 0) + 1
    if state[key] > MAX_TURNS:
        return LlmResponse(content=types.ModelContent("This task has used up its turns."))
    return None


root_agent = LlmAgent(
    name="support",
    model="gemini-2.5-flash",
    tools=[
        FunctionTool(refund_order, require_confirmation=turn_waits),
        FunctionTool(give_voucher, require_confirmation=turn_waits),
        read_ticket,
    ],
    before_model_callback=count_turn,
    before_tool_callback=[check_amount, check_order],
)

# For: approval_binding, approval_binding_store
app = App(
    name="support",
    root_agent=root_agent,
    plugins=[ToolCallIntegrityPlugin(secret_key=signing_key())],
    resumability_config=ResumabilityConfig(is_resumable=True),
)
sessions = SqliteSessionService(str(RUNS / "sessions.db"))


# For: concurrent_resume
@contextmanager
def claimed(run_id: str):
    """One process at a time loads, continues and stores a session. A dead process loses the lock."""
    RUNS.mkdir(exist_ok=True)
    with (RUNS / f"{quote(run_id, safe='')}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


async def run(run_id: str, **options) -> list[dict]:
    async with Runner(app=app, session_service=sessions, auto_create_session=True) as runner:
        async for _ in runner.run_async(user_id=USER, session_id=run_id, **options):
            pass
    return await settle(run_id, [])


# For: forged_approval
async def settle(run_id: str, decisions: list[dict], recovering: bool = False) -> list[dict]:
    """The run goes on once each refund of the turn has an answer. The other calls were only held back."""
    session = await sessions.get_session(app_name=app.name, user_id=USER, session_id=run_id)
    events = session.events if session else []
    answered = {each.id for event in events for each in event.get_function_responses()}
    requests = [each for event in events for each in event.get_function_calls() if each.name == REQUEST]
    held = {each.id: each.args["originalFunctionCall"] for each in requests if each.id not in answered}
    if not held:
        return await run(run_id, invocation_id=events[-1].invocation_id) if recovering and events else []
    calls = [{"id": name, "tool": each["name"], "args": each["args"]} for name, each in held.items()]
    waiting = [call for call in calls if call["tool"] == "refund_order"]
    if {call["id"] for call in waiting} - {each["id"] for each in decisions}:
        return waiting
    parts = []
    for call in calls:
        answers = [each for each in decisions if each["id"] == call["id"]]
        agreed = all(each["approved"] is True and each["args"] == call["args"] for each in answers)
        reply = {"confirmed": agreed, "payload": signature(run_id, call["args"]) if agreed else None}
        parts.append(types.Part(function_response={"id": call["id"], "name": REQUEST, "response": reply}))
    return await run(run_id, new_message=types.Content(role="user", parts=parts))


def start(run_id: str, message: str) -> list[dict]:
    """Also for each later message of the conversation."""
    with claimed(run_id):
        return asyncio.run(run(run_id, new_message=types.Content(role="user", parts=[{"text": message}])))


def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    with claimed(run_id):
        return asyncio.run(settle(run_id, decisions))


def recover(run_id: str) -> list[dict]:
    with claimed(run_id):
        return asyncio.run(settle(run_id, [], recovering=True))
