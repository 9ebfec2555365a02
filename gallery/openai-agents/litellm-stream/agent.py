"""A streamed run reaches Anthropic through LiteLLM's client, and waits for approval in a stored `RunState`."""

import json
from pathlib import Path
from typing import Any

from agents import Agent, Runner, RunState, function_tool
from agents.extensions.models.litellm_model import LitellmModel


@function_tool(needs_approval=True)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."


agent = Agent(
    name="support",
    model=LitellmModel("anthropic/claude-sonnet-4-5"),
    instructions="You help a shop's customers.",
    tools=[refund],
)


async def run(run_id: str, given: str | RunState) -> list[dict[str, Any]]:
    """Returns the calls that wait for a person."""
    result = Runner.run_streamed(agent, given, max_turns=4)
    async for event in result.stream_events():
        if event.type == "run_item_stream_event":
            print(event.name)
    draft = Path(f"{run_id}.draft")
    draft.write_text(result.to_state().to_string())
    draft.replace(f"{run_id}.json")
    return [
        {"id": item.call_id, "tool": item.name, "args": json.loads(item.arguments)}
        for item in result.interruptions
    ]


async def resume(run_id: str, decisions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    state = await RunState.from_string(agent, Path(f"{run_id}.json").read_text())
    answers = {decision["id"]: decision["approved"] for decision in decisions}
    for item in state.get_interruptions():
        if answers.get(item.call_id) is True:
            state.approve(item)
        elif item.call_id in answers:
            state.reject(item)
    return await run(run_id, state)
