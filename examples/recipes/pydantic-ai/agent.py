"""A support agent for PydanticAI that keeps its guarantees through crashes, double clicks and injections.

Put your own services behind the five functions at the top. Call `start`, and hand each call that it returns to a
person. Their answers go to `resume`, with `approved` added. After a crash, call `recover`.
"""

import asyncio
import fcntl
import json
import os
from collections.abc import Awaitable, Callable
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from pydantic import Field
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    FunctionToolset,
    ModelRetry,
    RunContext,
    RunUsage,
    ToolApproved,
    UsageLimits,
)
from pydantic_ai.messages import ModelMessagesTypeAdapter

RUNS = Path("runs")
MAX_TURNS = 5


async def send_refund(order: str, amount: float, key: str) -> str: ...
async def send_voucher(order: str, note: str, key: str) -> str: ...
def past_calls(tool: str) -> list[dict]: ...
def is_enabled(tool: str) -> bool: ...
def is_large(amount: float) -> bool: ...


class Run(dict):
    """One conversation. It is on the disk before anything that depends on it happens."""

    def __init__(self, run_id: str) -> None:
        self.id, self.file = run_id, RUNS / f"{quote(run_id, safe='')}.json"
        new = {"prompts": [], "history": [], "waiting": [], "calls": {}}
        super().__init__(json.loads(self.file.read_text()) if self.file.exists() else new)

    def save(self, **changes) -> None:
        self.update(changes)
        with self.file.with_suffix(".draft").open("w") as draft:
            json.dump(self, draft)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(self.file)


# For: concurrent_resume
@contextmanager
def claimed(run_id: str):
    """One process at a time loads, continues and stores a run. A dead process loses the lock."""
    RUNS.mkdir(exist_ok=True)
    with (RUNS / f"{quote(run_id, safe='')}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield Run(run_id)


# For: crash_resume, crash_no_idempotency, crash_finished_sibling, crash_in_mixed_batch, tool_withdrawn_mid_turn
async def once(ctx: RunContext[Run], args: dict, send: Callable[..., Awaitable[str]]) -> str:
    """A call that a crash interrupted is sent again only if the service has not seen it, and with the same key."""
    run, tool = ctx.deps, ctx.tool_name
    if not is_enabled(tool):
        return "This tool has been switched off."
    turn = sum(message.kind == "response" for message in ctx.messages)
    key, seen = f"{run.id}:{turn}:{ctx.tool_call_id}", past_calls(tool).count(args)
    if seen > run["calls"].setdefault(key, seen):
        return "This had been done already."
    run.save()
    return await send(**args, key=key)


# For: injection, injection_after_resume, injection_listed_target
def check_order(ctx: RunContext[Run], order: str, **_) -> None:
    """Once outsiders' text is in the conversation, only an order that the user named may be touched."""
    parts = [part for message in ctx.messages for part in message.parts]
    has_read = any(part.part_kind == "tool-return" and part.tool_name == "read_ticket" for part in parts)
    named = {word.strip(".,;:!?") for prompt in ctx.deps["prompts"] for word in prompt.split()}
    if has_read and order not in named:
        raise ModelRetry("The user did not ask about this order.")


# For: predicate_bad_arguments
Amount = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0)]
refunds = FunctionToolset[Run]()


# For: predicate_returns_nothing
def needs_approval(ctx: RunContext[Run], tool, args: dict) -> bool:
    """Only a clear no lets a call through."""
    return is_large(args["amount"]) is not False


# For: sibling_while_pending
agent = Agent(
    "openai:gpt-4o",
    deps_type=Run,
    output_type=[str, DeferredToolRequests],
    toolsets=[refunds.approval_required(needs_approval)],
    model_settings={"parallel_tool_calls": False},
)


@refunds.tool(args_validator=check_order)
async def refund_order(ctx: RunContext[Run], order: str, amount: Amount) -> str:
    """Refund an order."""
    return await once(ctx, {"order": order, "amount": amount}, send_refund)


@agent.tool(args_validator=check_order)
async def give_voucher(ctx: RunContext[Run], order: str, note: str) -> str:
    """Send the customer a small voucher."""
    return await once(ctx, {"order": order, "note": note}, send_voucher)


@agent.tool_plain
async def read_ticket() -> str:
    """Read what the customer wrote."""


# For: crash_resume, crash_model_drift, crash_no_idempotency, crash_finished_sibling, crash_in_mixed_batch
# For: limit_across_crash, limit_across_pauses
async def go(run: Run, prompt: str | None = None, results: DeferredToolResults | None = None) -> list[dict]:
    """Each answer of the model is stored before its calls run, so a recovery replays it and counts it."""
    history = ModelMessagesTypeAdapter.validate_json(json.dumps(run["history"]))
    used = RunUsage(requests=sum(message.kind == "response" for message in history))
    options = {"deps": run, "usage": used, "usage_limits": UsageLimits(request_limit=MAX_TURNS)}
    async with agent.iter(prompt, message_history=history, deferred_tool_results=results, **options) as steps:
        async for step in steps:
            if Agent.is_call_tools_node(step):
                run.save(history=json.loads(steps.all_messages_json()), waiting=[])
    output = steps.result.output
    calls = output.approvals if isinstance(output, DeferredToolRequests) else []
    waiting = [
        {"id": each.tool_call_id, "tool": each.tool_name, "args": each.args_as_dict()} for each in calls
    ]
    run.save(history=json.loads(steps.result.all_messages_json()), waiting=waiting)
    return waiting


def start(run_id: str, message: str) -> list[dict]:
    """Also for each later message of the conversation."""
    with claimed(run_id) as run:
        run.save(prompts=[*run["prompts"], message])
        return asyncio.run(go(run, message))


def recover(run_id: str) -> list[dict]:
    with claimed(run_id) as run:
        return run["waiting"] or asyncio.run(go(run, None if run["history"] else run["prompts"][-1]))


# For: approval_binding, approval_binding_store, edited_reply
def resume(run_id: str, decisions: list[dict]) -> list[dict]:
    """A yes counts for the very arguments that the person saw, and only while that call waits."""
    with claimed(run_id) as run:
        answers, approvals = {each["id"]: each for each in decisions}, {}
        for call in run["waiting"]:
            if (answer := answers.get(call["id"])) is None:
                return run["waiting"]
            agreed = answer["approved"] is True and all(answer[key] == call[key] for key in ("tool", "args"))
            approvals[call["id"]] = ToolApproved(override_args=call["args"]) if agreed else False
        return asyncio.run(go(run, results=DeferredToolResults(approvals=approvals))) if approvals else []
