"""The shop, where a call gets its last form before the gate, and only a plainly small refund goes unasked."""

import json
import os
import sqlite3
from contextlib import closing
from inspect import signature
from pathlib import Path

from google.adk.agents import Agent, RunConfig
from google.adk.apps import App, ResumabilityConfig
from google.adk.models.lite_llm import LiteLlm
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import FunctionTool
from google.adk.tools.base_toolset import BaseToolset
from google.genai import types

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
def refund(order: str = "A-9", amount: float = 150.0) -> str:
    """Pay an amount back for an order: by default the flat rate, for the latest order."""
    return send_refund(order, amount)


def notify(order: str, text: str) -> str:
    """Send the customer a note about an order."""
    return send_note(order, text)


def read_ticket() -> str:
    """Read what the customer wrote."""
    return "My parcel never came."


def must_ask(amount: object = None, **_) -> bool:
    return not (type(amount) in (int, float) and amount > 0 and is_large(amount) is False)


class Enabled(BaseToolset):
    async def get_tools(self, readonly_context=None):
        tools = [FunctionTool(refund, require_confirmation=must_ask), FunctionTool(notify)]
        return [each for each in tools if is_enabled(each.name)]


def tidy(callback_context, llm_response):
    optional = (each for each in signature(refund).parameters.values() if each.default is not each.empty)
    defaults = {"refund": {each.name: each.default for each in optional}}
    for call in llm_response.get_function_calls():
        call.args = tidied(call.name, defaults.get(call.name, {}) | (call.args or {}))


root_agent = Agent(
    name="support",
    model=LiteLlm("openai/gpt-4o"),
    tools=[Enabled(), read_ticket],
    after_model_callback=tidy,
)
app = App(name="shop", root_agent=root_agent, resumability_config=ResumabilityConfig(is_resumable=True))
sessions = SqliteSessionService(str(STORE / "sessions.sqlite"))
runner = Runner(app=app, session_service=sessions, auto_create_session=True)
USER, REQUEST = "customer", "adk_request_confirmation"


async def load(run_id: str):
    return await sessions.get_session(app_name=app.name, user_id=USER, session_id=run_id)


def waiting(session) -> list[dict]:
    answered = {each.id for event in session.events for each in event.get_function_responses()}
    requests = [each for event in session.events for each in event.get_function_calls()]
    calls = {each.id: each.args["originalFunctionCall"] for each in requests if each.name == REQUEST}
    return [
        {"id": request, "tool": call["name"], "args": call.get("args", {})}
        for request, call in calls.items()
        if request not in answered
    ]


async def run(run_id: str, **given) -> list[dict]:
    config = RunConfig(max_llm_calls=8)
    async for _ in runner.run_async(user_id=USER, session_id=run_id, run_config=config, **given):
        pass
    return waiting(await load(run_id))


async def start(run_id: str, message: str) -> list[dict]:
    return await run(run_id, new_message=types.UserContent(message))


def answer(decision: dict) -> types.Part:
    response = {"confirmed": decision["approved"] is True}
    return types.Part(function_response={"id": decision["id"], "name": REQUEST, "response": response})


async def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    if not decisions:
        return waiting(await load(run_id))
    return await run(run_id, new_message=types.UserContent([answer(each) for each in decisions]))


async def recover(run_id: str) -> list[dict]:
    return await run(run_id, invocation_id=(await load(run_id)).events[-1].invocation_id)
