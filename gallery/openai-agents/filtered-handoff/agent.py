"""A hand-off records its reason and filters the history, and the agent that takes over pauses, with a session."""

from pathlib import Path

from agents import Agent, RunContextWrapper, SQLiteSession, function_tool, handoff
from agents.extensions.handoff_filters import remove_all_tools
from pydantic import BaseModel


class Escalation(BaseModel):
    reason: str


def open_case(reason: str) -> None:
    with Path("cases.log").open("a") as log:
        print(reason, file=log)


async def on_escalation(ctx: RunContextWrapper[None], escalation: Escalation) -> None:
    open_case(escalation.reason)


@function_tool(needs_approval=True)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."


billing = Agent(name="billing", model="gpt-4o", instructions="You make refunds.", tools=[refund])
agent = Agent(
    name="triage",
    model="gpt-4o",
    instructions="You help a shop's customers. Hand questions of money to billing.",
    handoffs=[
        handoff(billing, on_handoff=on_escalation, input_type=Escalation, input_filter=remove_all_tools)
    ],
)
billing.handoffs.append(agent)

session = SQLiteSession("customer-1", "sessions.sqlite")
