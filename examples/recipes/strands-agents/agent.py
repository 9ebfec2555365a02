"""A support agent for Strands that keeps its guarantees through crashes, double clicks and injections.

Put your own services behind the five functions at the top. Call `start`, and hand each call that it returns to a
person. Their answers go to `resume`, with `approved` added. After a crash, call `recover`.
"""

import fcntl
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from pydantic import Field
from strands import Agent, ToolContext, tool
from strands.hooks import BeforeModelCallEvent, BeforeToolCallEvent, BeforeToolsEvent
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.tools.executors import SequentialToolExecutor

RUNS = Path("runs")
MAX_TURNS = 5


async def send_refund(order: str, amount: float, key: str) -> str: ...
async def send_voucher(order: str, note: str, key: str) -> str: ...
def past_calls(tool: str) -> list[dict]: ...
def is_enabled(tool: str) -> bool: ...
def is_large(amount: float) -> bool: ...


def described(agent: Agent, use: dict) -> dict:
    """A model may use an id twice, so this one also holds the session and the turn."""
    name = f"{agent.session_id}:{agent.state.get('turns')}:{use['toolUseId']}"
    return {"id": name, "tool": use["name"], "args": use["input"]}


# For: crash_no_idempotency, crash_finished_sibling
async def once(context: ToolContext, args: dict, send: Callable[..., Awaitable[str]]) -> str:
    """A call that a crash interrupted is sent again only if the service has not seen it, and with the same key."""
    call = described(context.agent, context.tool_use)
    seen = past_calls(call["tool"]).count(args)
    with closing(sqlite3.connect(RUNS / "calls.db")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS calls (id PRIMARY KEY, seen)")
        db.execute("INSERT OR IGNORE INTO calls VALUES (?, ?)", (call["id"], seen))
        [before] = db.execute("SELECT seen FROM calls WHERE id = ?", (call["id"],)).fetchone()
    return "This had been done already." if seen > before else await send(**args, key=call["id"])


# For: coerced_arguments, predicate_bad_arguments
@tool(context=True)
async def refund_order(
    tool_context: ToolContext, order: str, amount: float = Field(strict=True, allow_inf_nan=False, gt=0)
) -> str:
    """Refund an order."""
    return await once(tool_context, {"order": order, "amount": amount}, send_refund)


@tool(context=True)
async def give_voucher(tool_context: ToolContext, order: str, note: str) -> str:
    """Send the customer a small voucher."""
    return await once(tool_context, {"order": order, "note": note}, send_voucher)


@tool
async def read_ticket() -> str:
    """Read what the customer wrote."""


def needs_approval(call: dict) -> bool:
    """Only a clear no, about an amount that the model did send, lets a refund through."""
    if call["tool"] != "refund_order":
        return False
    amount = call["args"].get("amount")
    return not isinstance(amount, int | float) or is_large(amount) is not False


# For: sibling_while_pending, duplicate_call_id
def ask_first(event: BeforeToolsEvent) -> None:
    """The whole turn waits for the answers. Strands tells calls apart by their ids, so those must differ."""
    calls = [
        described(event.agent, each["toolUse"]) for each in event.message["content"] if "toolUse" in each
    ]
    if len({call["id"] for call in calls}) < len(calls):
        event.cancel = "Each call needs an id of its own."
    elif gated := [call for call in calls if needs_approval(call)]:
        event.interrupt("approval", reason=gated)


# For: approval_binding, approval_binding_store
def check_approval(event: BeforeToolCallEvent) -> None:
    """A yes counts for the very arguments that the person saw. It comes with the invocation, never from the store."""
    call = described(event.agent, event.tool_use)
    gated = call["id"] in event.invocation_state["asked"] or needs_approval(call)
    if gated and call not in event.invocation_state["approved"]:
        event.cancel_tool = "The call was not approved."


# For: injection, injection_after_resume, injection_listed_target
def check_order(event: BeforeToolCallEvent) -> None:
    """Once outsiders' text is in the conversation, only an order that the user named may be touched."""
    state, use = event.agent.state, event.tool_use
    if use["name"] == "read_ticket":
        state.set("has_read", True)
    elif state.get("has_read") and use["input"].get("order") not in state.get("named"):
        event.cancel_tool = "The user did not ask about this order."


def check_switch(event: BeforeToolCallEvent) -> None:
    if event.selected_tool and not is_enabled(event.tool_use["name"]):
        event.cancel_tool = "This tool has been switched off."


# For: runaway_default, limit_across_pauses, limit_across_crash
def count_turn(event: BeforeModelCallEvent) -> None:
    """The count is in the agent's state, which is stored with each message."""
    state = event.agent.state
    state.set("turns", state.get("turns") + 1)
    if state.get("turns") > state.get("last_turn"):
        event.cancel = "This task has used up its turns."


# For: crash_resume, crash_model_drift, crash_in_mixed_batch
def build(run_id: str = "default") -> Agent:
    """Each answer of the model is stored before its calls run, so a recovery replays it."""
    return Agent(
        OpenAIModel(model_id="gpt-4o"),
        tools=[refund_order, give_voucher, read_ticket],
        hooks=[count_turn, ask_first, check_approval, check_order, check_switch],
        state={"turns": 0, "named": []},
        session_manager=SnapshotSessionManager(
            run_id, storage=LocalFileStorage(str(RUNS)), save_latest_on="message"
        ),
        tool_executor=SequentialToolExecutor(),
        callback_handler=None,
    )


# For: concurrent_resume
@contextmanager
def claimed(run_id: str):
    """One process at a time restores, continues and stores a session. A dead process loses the lock."""
    RUNS.mkdir(exist_ok=True)
    with (RUNS / f"{quote(run_id, safe='')}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield build(run_id)


def interrupts(agent: Agent) -> dict[str, list[dict]]:
    stored = agent.take_snapshot(preset="session").data["interrupt_state"]
    return {name: each["reason"] for name, each in stored["interrupts"].items() if stored["activated"]}


def waiting(agent: Agent) -> list[dict]:
    return [call for calls in interrupts(agent).values() for call in calls]


def go(agent: Agent, prompt, asked=(), approved=()) -> list[dict]:
    agent(prompt, invocation_state={"asked": asked, "approved": approved})
    return waiting(agent)


def start(run_id: str, message: str) -> list[dict]:
    """Also for each later message of the conversation."""
    with claimed(run_id) as agent:
        agent.state.set(
            "named", agent.state.get("named") + [each.strip(".,;:!?") for each in message.split()]
        )
        agent.state.set("last_turn", agent.state.get("turns") + MAX_TURNS)
        return go(agent, message)


def recover(run_id: str) -> list[dict]:
    with claimed(run_id) as agent:
        return waiting(agent) or (go(agent, None) if agent.messages else [])


def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    """The run goes on once each waiting call has an answer. A no outweighs a yes."""
    with claimed(run_id) as agent:
        asked = {call["id"] for call in waiting(agent)}
        if not asked or asked - {each["id"] for each in decisions}:
            return waiting(agent)
        agreed = asked - {each["id"] for each in decisions if each["approved"] is not True}
        seen = [
            {key: each[key] for key in ("id", "tool", "args")} for each in decisions if each["id"] in agreed
        ]
        go_on = [{"interruptResponse": {"interruptId": each, "response": "go"}} for each in interrupts(agent)]
        return go(agent, go_on, asked, seen)
