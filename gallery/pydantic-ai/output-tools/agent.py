"""A run ends with a structured answer or an output function, and the calls beside either run too."""

from pathlib import Path

from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, ToolOutput


class Resolution(BaseModel):
    """What was done, where the customer need not be told."""

    summary: str


def notify(customer: str, text: str) -> str:
    """Close the case with a message to the customer."""
    with Path("messages.log").open("a") as log:
        print(customer, text, file=log)
    return text


agent = Agent(
    "openai:gpt-4o",
    instructions="You settle a shop's support cases.",
    output_type=[
        ToolOutput(Resolution, name="finish"),
        ToolOutput(notify, name="notify"),
        DeferredToolRequests,
    ],
    end_strategy="exhaustive",
)


@agent.tool_plain(requires_approval=True)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."
