"""A tool that runs as a background task, behind middleware that asks for approval."""

from collections.abc import AsyncIterator
from typing import Any

from strands import Agent, tool
from strands.middleware import ExecuteToolContext, ExecuteToolStage, MiddlewareNext, ToolResultEvent
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage


@tool
async def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


async def approval(context: ExecuteToolContext, go_on: MiddlewareNext) -> AsyncIterator[Any]:
    call = context.tool_use
    if call["name"] == "refund" and context.interrupt("approval", reason=call).response != "y":
        denial = [{"text": "The refund was denied."}]
        yield ToolResultEvent({"toolUseId": call["toolUseId"], "status": "error", "content": denial})
        return
    async for event in go_on(context):
        yield event


agent = Agent(
    OpenAIModel(model_id="gpt-4o"),
    system_prompt="Refund what is due.",
    tools=[refund],
    background_tasks={"always": [refund]},
    session_manager=SnapshotSessionManager(
        "ticket", storage=LocalFileStorage("sessions"), save_latest_on="message"
    ),
)
agent.add_middleware(ExecuteToolStage, approval)
