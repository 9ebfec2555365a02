"""A support agent for LangGraph that keeps its guarantees through crashes, double clicks and injections.

Put your own services behind the six functions at the top. Call `start`, and hand each call that it returns to a
person. Their answers go to `resume`, with `approved` added. After a crash, call `recover`.
"""

import fcntl
import hmac
import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, wrap_tool_call
from langchain.tools import ToolRuntime, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt
from pydantic import Field

RUNS = Path("runs")
RUNS.mkdir(exist_ok=True)


def send_refund(order: str, amount: float, key: str) -> str: ...
def send_voucher(order: str, note: str, key: str) -> str: ...
def past_calls(tool: str) -> list[dict]: ...
def is_enabled(tool: str) -> bool: ...
def is_large(amount: float) -> bool: ...
def tidied(tool: str, args: dict) -> dict: ...


# For: crash_no_idempotency, tool_withdrawn, tool_withdrawn_mid_turn
def once(runtime: ToolRuntime, name: str, args: dict, send: Callable[..., str]) -> str:
    """A task keeps its id through a crash. It sends again only if the service has nothing new like its call."""
    if not is_enabled(name):
        return "This tool has been switched off."
    key, now = runtime.execution_info.task_id, past_calls(name).count(args)
    with closing(sqlite3.connect(RUNS / "attempts.sqlite")) as attempts, attempts:
        attempts.execute("CREATE TABLE IF NOT EXISTS attempts (key PRIMARY KEY, earlier)")
        attempts.execute("INSERT OR IGNORE INTO attempts VALUES (?, ?)", (key, now))
        [earlier] = attempts.execute("SELECT earlier FROM attempts WHERE key = ?", (key,)).fetchone()
    return "This had been done already." if now > earlier else send(**args, key=key)


# For: injection, injection_after_resume, injection_listed_target
def is_asked_for(runtime: ToolRuntime, order: str) -> bool:
    """Once outsiders' text is in the conversation, only an order that the user named may be touched."""
    messages = runtime.state["messages"]
    if not any(each.type == "tool" and each.name == "read_ticket" for each in messages):
        return True
    return order in {
        word.strip(".,;:!?") for each in messages if each.type == "human" for word in each.text.split()
    }


def signing_key() -> bytes:
    return os.environ["SIGNING_KEY"].encode()


# For: forged_approval
def signature(run_id: str, call: dict) -> str:
    """What is stored for a yes. Whoever can write to the store but lacks the key can copy one, and make none."""
    plain = json.loads(json.dumps([run_id, call]), parse_int=float)  # a client may send 200 for 200.0
    return hmac.new(signing_key(), json.dumps(plain, sort_keys=True).encode(), "sha256").hexdigest()


# For: approval_binding, approval_binding_store, spent_answer, forged_approval
# For: rewritten_arguments, predicate_blank_arguments, predicate_omitted_argument
def is_approved(runtime: ToolRuntime, name: str, args: dict) -> bool:
    """Asked inside the tool, so after every hook and default. The answer is a signature of what the person saw."""
    call = {"tool": name, "args": args}
    return interrupt(call) == signature(runtime.config["configurable"]["thread_id"], call)


# For: coerced_arguments, predicate_bad_arguments
Amount = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0)]


# For: predicate_returns_nothing, predicate_blank_arguments, predicate_omitted_argument
@tool
def refund_order(runtime: ToolRuntime, order: str = "latest", amount: Amount = 150.0) -> str:
    """Refund an order: by default the customer's latest, at the flat rate."""
    args = {"order": order, "amount": amount}
    if not is_asked_for(runtime, order):
        return "The user did not ask about this order."
    # Only a clear no from the predicate spares the question.
    if is_large(amount) is not False and not is_approved(runtime, "refund_order", args):
        return "This refund was not approved."
    return once(runtime, "refund_order", args, send_refund)


@tool
def give_voucher(order: str, note: str, runtime: ToolRuntime) -> str:
    """Send the customer a small voucher."""
    if not is_asked_for(runtime, order):
        return "The user did not ask about this order."
    return once(runtime, "give_voucher", {"order": order, "note": note}, send_voucher)


@tool
def read_ticket() -> str:
    """Read what the customer wrote."""


@wrap_tool_call
def tidy(request, handler):
    call = request.tool_call
    return handler(request.override(tool_call={**call, "args": tidied(call["name"], call["args"])}))


# For: runaway_default, limit_across_pauses, limit_across_crash
agent = create_agent(
    # One call a turn, so that nothing runs beside a call that waits for approval.
    ChatOpenAI(model="gpt-4o", model_kwargs={"parallel_tool_calls": False}),
    tools=[refund_order, give_voucher, read_ticket],
    middleware=[ModelCallLimitMiddleware(thread_limit=5), tidy],
    checkpointer=SqliteSaver(sqlite3.connect(RUNS / "threads.sqlite", check_same_thread=False)),
)


# For: concurrent_resume
@contextmanager
def claimed(run_id: str):
    """Gives the thread's config to one process at a time. The lock ends with its process."""
    with (RUNS / f"{quote(run_id, safe='')}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield {"configurable": {"thread_id": run_id}}


# For: crash_resume, crash_model_drift
def go(given: dict | Command | None, config: dict) -> list[dict]:
    """With `durability="sync"`, a call is stored before it runs."""
    result = agent.invoke(given, config, durability="sync")
    return [{"id": each.id, **each.value} for each in result.get("__interrupt__", ())]


def start(run_id: str, message: str) -> list[dict]:
    """Also for each later message of the conversation."""
    with claimed(run_id) as config:
        return go({"messages": [{"role": "user", "content": message}]}, config)


def recover(run_id: str) -> list[dict]:
    with claimed(run_id) as config:
        return go(None, config)


# For: stale_approval, approval_of_other_run, forged_approval
def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    """Each answer goes to the interrupt that asked for it, if that still waits. A no outweighs a yes."""
    with claimed(run_id) as config:
        waiting = {each.id for each in agent.get_state(config).interrupts}
        answers = {
            each["id"]: each["approved"] is True
            and signature(run_id, {key: each[key] for key in ("tool", "args")})
            for each in sorted(decisions, key=lambda each: each["approved"] is not True)
            if each["id"] in waiting
        }
        return go(Command(resume=answers) if answers else None, config)
