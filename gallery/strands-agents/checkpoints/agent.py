"""An agent with checkpoints around its tools, approval in middleware, and structured output."""

from collections.abc import AsyncIterator
from typing import Any

from pydantic import BaseModel
from strands import Agent, tool
from strands.middleware import ExecuteToolContext, ExecuteToolStage, MiddlewareNext, ToolResultEvent
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage


class Outcome(BaseModel):
    """What became of the ticket."""

    summary: str


@tool
def refund(order: str, amount: float) -> str:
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
    structured_output_model=Outcome,
    checkpointing=True,
    session_manager=SnapshotSessionManager("ticket", storage=LocalFileStorage("sessions")),
)
agent.add_middleware(ExecuteToolStage, approval)
