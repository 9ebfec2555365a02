"""A gated tool stays hidden until the model finds it with `search_tools`."""

from pathlib import Path

from pydantic_ai import Agent, DeferredToolRequests

agent = Agent(
    "openai:gpt-4o",
    instructions="You help a shop's customers. Search for a tool when you have none that fits.",
    output_type=[str, DeferredToolRequests],
)


@agent.tool_plain(defer_loading=True, requires_approval=True)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."
