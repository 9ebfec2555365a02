"""A reasoning model's session is compacted by OpenAI whenever a turn has added to it, also around a pause."""

from pathlib import Path
from typing import Any

from agents import Agent, OpenAIResponsesCompactionSession, SQLiteSession, function_tool


@function_tool(needs_approval=True)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."


def has_grown(context: dict[str, Any]) -> bool:
    """The threshold is low, so that a short conversation is compacted too."""
    return len(context["compaction_candidate_items"]) >= 2


agent = Agent(name="support", model="gpt-5", instructions="You help a shop's customers.", tools=[refund])

session = OpenAIResponsesCompactionSession(
    "customer-1",
    SQLiteSession("customer-1", "sessions.sqlite"),
    model="gpt-5",
    should_trigger_compaction=has_grown,
)
