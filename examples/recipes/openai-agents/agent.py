"""A support agent for the OpenAI Agents SDK that keeps its guarantees through crashes, double clicks and injections.

Put your own services behind the six functions at the top. Await `start`, and hand each call that it returns to a
person. Their answers go to `resume`, with `approved` added. After a crash, await `resume` with no answers.
"""

import asyncio
import fcntl
import hmac
import json
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from agents import (
    Agent,
    GuardrailFunctionOutput,
    ModelResponse,
    ModelSettings,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    Usage,
    function_tool,
    input_guardrail,
)
from agents.tool_context import ToolContext
from openai import AsyncOpenAI
from openai.types.responses import Response
from pydantic import Field

RUNS = Path("runs")


async def send_refund(order: str, amount: float, key: str) -> str: ...
async def send_voucher(order: str, note: str, key: str) -> str: ...
async def is_abusive(message: str) -> bool: ...
def past_calls(tool: str) -> list[dict]: ...
def is_enabled(tool: str) -> bool: ...
def is_large(amount: float) -> bool: ...


class Journal(dict):
    """A conversation up to the user's last message, and all that has happened since."""

    def __init__(self, file: Path) -> None:
        self.file, self.turn = file, 0
        super().__init__(json.loads(file.read_bytes()) if file.exists() else {"input": [], "ended": []})

    def key(self, call_id: str) -> str:
        return f"{self.file.stem}:{len(self['input'])}:{self.turn}:{call_id}"

    def save(self, **changes) -> None:
        self.update(changes)
        with self.file.with_suffix(".new").open("w") as new:
            new.write(json.dumps(self))
            new.flush()
            os.fsync(new)
        Path(new.name).replace(self.file)


# For: concurrent_resume
@asynccontextmanager
async def claimed(run_id: str):
    """Gives the journal to one caller at a time. The lock ends with its process."""
    RUNS.mkdir(exist_ok=True)
    name = quote(run_id, safe="")
    with (RUNS / f"{name}.lock").open("w") as lock:
        await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX)
        yield Journal(RUNS / f"{name}.json")


# For: crash_resume, crash_model_drift, crash_finished_sibling, crash_in_mixed_batch, limit_across_crash
class Replaying(OpenAIResponsesModel):
    """Stores each answer before its calls run. A run that starts over gets the stored answers, which count as turns."""

    def __init__(self, journal: Journal) -> None:
        super().__init__("gpt-4o", AsyncOpenAI())
        self.journal = journal

    async def get_response(self, *args, **options) -> ModelResponse:
        journal, answers = self.journal, self.journal["answers"]
        journal.turn += 1
        if journal.turn <= len(answers):
            return ModelResponse(Response.construct(output=answers[journal.turn - 1]).output, Usage(), None)
        response = await super().get_response(*args, **options)
        journal.save(answers=[*answers, [item.to_dict(mode="json") for item in response.output]])
        return response


# For: injection, injection_after_resume, injection_listed_target
def is_asked_for(journal: Journal, order: str) -> bool:
    """Once outsiders' text is in the conversation, only an order that the user named may be touched."""
    items = [*journal["input"], *(item for answer in journal["answers"] for item in answer)]
    words = (word for item in items if item.get("role") == "user" for word in item["content"].split())
    has_read = any(item.get("name") == "read_ticket" for item in items)
    return not has_read or order in {word.strip(".,;:!?") for word in words}


# For: crash_resume, crash_model_drift, crash_no_idempotency, crash_finished_sibling, crash_in_mixed_batch
async def once(context: ToolContext[Journal], args: dict, send: Callable[..., Awaitable[str]]) -> str:
    """A replayed call gets its stored result. One that was cut off is sent again only if the service lacks it."""
    journal, name = context.context, context.tool_name
    key = journal.key(context.tool_call_id)
    call = journal["calls"].setdefault(key, {})
    if "result" in call or journal.turn < len(journal["answers"]):
        return call.get("result", "This call was refused, or it failed.")
    if not is_enabled(name) or not is_asked_for(journal, args["order"]):
        return "This call is not allowed."
    now = past_calls(name).count(args)
    is_done = now > call.setdefault("earlier", now)
    journal.save()
    call["result"] = "This had been done already." if is_done else await send(**args, key=key)
    journal.save()
    return call["result"]


# For: predicate_returns_nothing
async def needs_approval(context, args: dict, call_id: str) -> bool:
    """Only a clear no spares the question."""
    return is_large(args["amount"]) is not False


# For: coerced_arguments
Amount = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0)]


@function_tool(needs_approval=needs_approval)
async def refund_order(context: ToolContext[Journal], order: str, amount: Amount) -> str:
    """Refund an order."""
    return await once(context, {"order": order, "amount": amount}, send_refund)


@function_tool
async def give_voucher(context: ToolContext[Journal], order: str, note: str) -> str:
    """Send the customer a small voucher."""
    return await once(context, {"order": order, "note": note}, send_voucher)


@function_tool
async def read_ticket() -> str:
    """Read what the customer wrote."""


# For: input_guardrail_slow
@input_guardrail(run_in_parallel=False)
async def screen(context, agent, items: list) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(None, await is_abusive(items[-1]["content"]))


# For: sibling_while_pending
agent = Agent(
    name="Support",
    tools=[refund_order, give_voucher, read_ticket],
    input_guardrails=[screen],
    model_settings=ModelSettings(parallel_tool_calls=False),
)


def signing_key() -> bytes:
    return os.environ["SIGNING_KEY"].encode()


# For: forged_approval
def signature(run_id: str, call: dict) -> str:
    """What is stored for a yes. Whoever can write to the store but lacks the key can copy one, and make none."""
    plain = json.loads(json.dumps([run_id, call]), parse_int=float)  # a client may send 200 for 200.0
    return hmac.new(signing_key(), json.dumps(plain, sort_keys=True).encode(), "sha256").hexdigest()


# For: approval_binding, approval_binding_store, forged_approval
async def go(journal: Journal, decisions: Sequence[dict] = ()) -> list[dict]:
    """Replays the run. A yes counts only for the call that now waits, with the arguments that the person saw."""
    given, config = journal["input"], RunConfig(model=Replaying(journal))
    while (
        result := await Runner.run(agent, given, context=journal, max_turns=5, run_config=config)
    ).interruptions:
        given, waiting = result.to_state(), []
        for item in result.interruptions:
            call = {"id": journal.key(item.call_id), "tool": item.name, "args": {"text": item.arguments}}
            with suppress(ValueError):
                call["args"] = dict(json.loads(item.arguments))
            yes = signature(journal.file.stem, call)
            if answers := [each for each in decisions if each["id"] == call["id"]]:
                agreed = all(
                    each["approved"] is True and each == call | {"approved": True} for each in answers
                )
                journal["approvals"].setdefault(call["id"], yes if agreed else None)
                journal.save()
            if call["id"] not in journal["approvals"]:
                waiting.append(call)
            else:
                (given.approve if journal["approvals"][call["id"]] == yes else given.reject)(item)
        if waiting:
            return waiting
    journal.save(ended=result.to_input_list())
    return []


async def start(run_id: str, message: str) -> list[dict]:
    """Also for each later message. It drops a run that has not ended, but for that run's messages."""
    async with claimed(run_id) as journal:
        items = [*(journal["ended"] or journal["input"]), {"role": "user", "content": message}]
        journal.save(input=items, ended=[], answers=[], calls={}, approvals={})
        return await go(journal)


async def resume(run_id: str, decisions: Sequence[dict] = ()) -> list[dict]:
    async with claimed(run_id) as journal:
        return [] if journal["ended"] else await go(journal, decisions)
