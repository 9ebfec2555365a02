"""A gated tool is deferred, and OpenAI's own tool search loads it in the answer that calls it."""

from pathlib import Path

from agents import Agent, ToolSearchTool, function_tool


@function_tool(needs_approval=True, defer_loading=True)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."


agent = Agent(
    name="support",
    model="gpt-5.4",
    instructions="You help a shop's customers. Search for a tool when you have none that fits.",
    tools=[refund, ToolSearchTool()],
)
