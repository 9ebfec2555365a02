"""The model loads a capability on demand, and its toolset asks for approval of large amounts."""

from pathlib import Path
from typing import Any

from pydantic_ai import Agent, DeferredToolRequests, FunctionToolset, RunContext, ToolDefinition
from pydantic_ai.capabilities import Capability

payments = FunctionToolset(id="payments")


@payments.tool_plain
async def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."


def is_large(ctx: RunContext, tool: ToolDefinition, args: dict[str, Any]) -> bool:
    return args["amount"] > 100


billing = Capability(
    id="billing",
    description="Refunds, and questions about payments.",
    instructions="Refund no more than the order cost.",
    toolsets=[payments.approval_required(is_large)],
    defer_loading=True,
)

agent = Agent(
    "openai:gpt-4o",
    instructions="You help a shop's customers.",
    capabilities=[billing],
    output_type=[str, DeferredToolRequests],
)
