"""The shop, where a refund runs only with a signature of the arguments that were approved."""

import hmac
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Annotated

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    wrap_model_call,
    wrap_tool_call,
)
from langchain.messages import ToolMessage
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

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


@wrap_model_call
def offer_enabled(request, handler):
    return handler(request.override(tools=[each for each in request.tools if is_enabled(each.name)]))


@wrap_tool_call
def tidy(request, handler):
    call = request.tool_call
    return handler(request.override(tool_call={**call, "args": tidied(call["name"], call["args"])}))


review = {
    "allowed_decisions": ["approve", "reject"],
    "when": lambda request: is_large(request.tool_call["args"].get("amount", 0)),
}


class Signed(AgentState):
    signatures: Annotated[list[str], lambda _, last: last]  # a resume that is sent again writes them twice


def signing_key() -> bytes:
    return os.environ["SIGNING_KEY"].encode()


def signature(run_id: str, name: str, args: dict) -> str:
    plain = json.loads(json.dumps([run_id, name, args]), parse_int=float)  # a client may send 200 for 200.0
    return hmac.new(signing_key(), json.dumps(plain, sort_keys=True).encode(), "sha256").hexdigest()


@wrap_tool_call(state_schema=Signed)
def signed_only(request, handler):
    call, signatures = request.tool_call, request.state.get("signatures", [])
    if call["name"] == "refund" and review["when"](request):
        right = signature(request.runtime.execution_info.thread_id, call["name"], call["args"])
        if not any(hmac.compare_digest(right, each) for each in signatures):
            return ToolMessage("This call was not approved.", tool_call_id=call["id"], status="error")
    return handler(request)


agent = create_agent(
    ChatOpenAI(model="gpt-4o"),
    tools=[refund, notify, read_ticket],
    middleware=[
        ModelCallLimitMiddleware(run_limit=8),
        offer_enabled,
        signed_only,
        tidy,
        HumanInTheLoopMiddleware({"refund": review}),
    ],
    checkpointer=SqliteSaver(sqlite3.connect(STORE / "threads.sqlite", check_same_thread=False)),
)


def thread(run_id: str) -> dict:
    return {"configurable": {"thread_id": run_id}}


def waiting(run_id: str) -> list[dict]:
    return [
        {"id": f"{pause.id}/{place}", "tool": call["name"], "args": call["args"]}
        for pause in agent.get_state(thread(run_id)).interrupts
        for place, call in enumerate(pause.value["action_requests"])
    ]


def run(run_id: str, given: dict | Command | None) -> list[dict]:
    agent.invoke(given, thread(run_id), durability="sync")
    return waiting(run_id)


def start(run_id: str, message: str) -> list[dict]:
    return run(run_id, {"messages": [{"role": "user", "content": message}]})


def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    answers = [{"type": "approve" if each["approved"] is True else "reject"} for each in decisions]
    signed = [signature(run_id, each["tool"], each["args"]) for each in decisions if each["approved"] is True]
    command = Command(resume={"decisions": answers}, update={"signatures": signed})
    return run(run_id, command if answers else None)


def recover(run_id: str) -> list[dict]:
    return run(run_id, None)
