"""A support agent for CrewAI that keeps its guarantees through crashes, double clicks and injections.

A crew stores nothing inside a task, so a Flow takes the agent through its calls, one stored step at a time.
Put your own services behind the five functions at the top. Call `send`, and hand each call that it returns to a
person. Their answers go to `resume`, with `approved` added. After a crash, call `recover`.
"""

import fcntl
import hmac
import json
import os
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path
from typing import Annotated
from urllib.parse import quote
from uuid import uuid4

from crewai import Agent
from crewai.flow import Flow, persist, router, start
from crewai.flow.persistence import SQLiteFlowPersistence
from crewai.tools import tool
from crewai.utilities.agent_utils import convert_tools_to_openai_schema, extract_tool_call_info
from pydantic import BaseModel, Field

RUNS = Path("runs")
RUNS.mkdir(exist_ok=True)
STORE = SQLiteFlowPersistence(str(RUNS / "flows.db"))
KEY: ContextVar[str] = ContextVar("key")
MAX_TURNS = 5


def send_refund(order: str, amount: float, key: str) -> str: ...
def send_voucher(order: str, note: str, key: str) -> str: ...
def past_calls(tool: str) -> list[dict]: ...
def is_enabled(tool: str) -> bool: ...
def is_large(amount: float) -> bool: ...


# For: predicate_bad_arguments, coerced_arguments
Amount = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0)]


@tool
def refund_order(order: str = "latest", amount: Amount = 150.0) -> str:
    """Refund an order: by default the customer's latest, at the flat rate."""
    return send_refund(order, amount, KEY.get())


@tool
def give_voucher(order: str, note: str) -> str:
    """Send the customer a small voucher."""
    return send_voucher(order, note, KEY.get())


@tool
def read_ticket() -> str:
    """Read what the customer wrote."""


TOOLS = {each.name: each for each in (refund_order, give_voucher, read_ticket)}
agent = Agent(
    role="Support", goal="Settle tickets.", backstory="Be fair.", llm="gpt-4o", tools=[*TOOLS.values()]
)


class Run(BaseModel):
    id: str = ""
    message: str = ""
    messages: list[dict] = []
    calls: list[dict] = []  # those of the model's last answer that have no result yet
    answers: dict[str, str] = {}  # by the call's id: a signature for a yes


# For: limit_across_crash, limit_across_pauses, model_error_after_effect
def ask_model(run: Run) -> None:
    """The turns since the user spoke are counted in the stored history. An error ends the run where it is."""
    since = takewhile(lambda each: each["role"] != "user", reversed(run.messages))
    if sum(each["role"] == "assistant" for each in since) >= MAX_TURNS:
        answer = "I have used up my turns."
    else:
        system = {"role": "system", "content": f"{agent.role}. {agent.goal} {agent.backstory}"}
        answer = agent.llm.call([system, *run.messages], tools=convert_tools_to_openai_schema(agent.tools)[0])
    if isinstance(answer, str):
        run.messages.append({"role": "assistant", "content": answer})
        return
    sent = []
    for call_id, name, text in map(extract_tool_call_info, answer):
        sent.append({"id": call_id, "type": "function", "function": {"name": name, "arguments": text}})
        run.calls.append({"id": uuid4().hex, "call_id": call_id, "tool": name, "text": text})
    run.messages.append({"role": "assistant", "content": "", "tool_calls": sent})


# For: injection, injection_after_resume, injection_listed_target, predicate_omitted_argument
def checked_arguments(run: Run, call: dict) -> dict:
    """With the defaults filled in. After outsiders' text, only an order that the user named may be touched."""
    if call["tool"] not in TOOLS:
        raise ValueError("There is no such tool.")
    args = TOOLS[call["tool"]].args_schema.model_validate(json.loads(call["text"])).model_dump()
    said = " ".join(each["content"] for each in run.messages if each["role"] == "user")
    has_read = any(each.get("name") == "read_ticket" for each in run.messages)
    if has_read and "order" in args and args["order"] not in {word.strip(".,;:!?") for word in said.split()}:
        raise ValueError("The user did not ask about this order.")
    return args


def signing_key() -> bytes:
    return os.environ["SIGNING_KEY"].encode()


# For: forged_approval
def signature(run_id: str, call: dict) -> str:
    """What is stored for a yes. Whoever can write to the store but lacks the key can copy one, and make none."""
    seen = [run_id, call["id"], call["tool"], call["args"]]
    plain = json.loads(json.dumps(seen), parse_int=float)  # a client may send 200 for 200.0
    return hmac.new(signing_key(), json.dumps(plain, sort_keys=True).encode(), "sha256").hexdigest()


# For: approver_down, crash_after_denial, predicate_raises, predicate_returns_nothing
# For: approval_binding, approval_binding_store, stale_approval, forged_approval, predicate_omitted_argument
def is_allowed(run: Run, call: dict) -> bool | None:
    """None while nobody has answered. Unlike in a hook, an exception here stops the call.

    Only a clear no from `is_large` skips the question, and a yes counts for the very call that the person saw.
    """
    if call["tool"] != "refund_order" or is_large(call["args"]["amount"]) is False:
        return True
    return run.answers[call["id"]] == signature(run.id, call) if call["id"] in run.answers else None


# For: crash_resume, crash_after_approval, crash_no_idempotency, crash_finished_sibling, crash_in_mixed_batch
def run_once(call: dict) -> str:
    """A call that a crash interrupted is sent again only if the service has not seen it, and with the same key."""
    if call["tool"] != "read_ticket":
        if past_calls(call["tool"]).count(call["args"]) > call["seen"]:
            return "This had been done already."
        if not is_enabled(call["tool"]):
            return "This tool has been switched off."
    KEY.set(call["id"])
    try:
        return str(TOOLS[call["tool"]].run(**call["args"]))
    except Exception as error:
        return f"The call may or may not have taken effect: {error}"


# For: crash_resume, crash_model_drift, sibling_while_pending
@persist(STORE)
class Support(Flow[Run]):
    """The state is stored after each step, so the model's answer is on the disk before its first call runs."""

    _skip_auto_memory = True

    @start("next")
    def think(self) -> None:
        run = self.state
        if run.message and not run.calls:
            run.messages.append({"role": "user", "content": run.message})
            run.message = ""
        if run.messages and not run.calls and run.messages[-1]["role"] != "assistant":
            ask_model(run)

    @router(think)
    def review(self) -> str:
        if not self.state.calls:
            return "done"
        call = self.state.calls[0]
        try:
            call["args"] = checked_arguments(self.state, call)
        except ValueError as error:
            return self._reply(str(error))
        if not (allowed := is_allowed(self.state, call)):
            return "wait" if allowed is None else self._reply("The call was denied.")
        if call["tool"] != "read_ticket":
            call.setdefault("seen", past_calls(call["tool"]).count(call["args"]))
        return "allowed"

    @router("allowed")
    def act(self) -> str:
        return self._reply(run_once(self.state.calls[0]))

    def _reply(self, text: str) -> str:
        call = self.state.calls.pop(0)
        result = {"role": "tool", "tool_call_id": call["call_id"], "name": call["tool"], "content": text}
        self.state.messages.append(result)
        return "next"


# For: concurrent_resume
def go(run_id: str, **inputs) -> list[dict]:
    """One process at a time loads, continues and stores a run. A dead process loses the lock."""
    with (RUNS / f"{quote(run_id, safe='')}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        flow = Support(persistence=STORE)
        flow.kickoff(inputs={"id": run_id, **inputs})
        return [{key: call[key] for key in ("id", "tool", "args")} for call in flow.state.calls[:1]]


def send(run_id: str, message: str) -> list[dict]:
    return go(run_id, message=message)


def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    answers = {each["id"]: signature(run_id, each) for each in decisions}
    answers |= {each["id"]: "no" for each in decisions if each["approved"] is not True}
    return go(run_id, answers=answers)


def recover(run_id: str) -> list[dict]:
    return go(run_id)
