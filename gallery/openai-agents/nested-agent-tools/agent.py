"""An agent is a gated tool of another, and streams a run in which a third agent's gated tool asks a second question."""

from pathlib import Path

from agents import Agent, AgentToolStreamEvent, function_tool


@function_tool(needs_approval=True)
async def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."


def show_progress(event: AgentToolStreamEvent) -> None:
    print(event["agent"].name, event["event"].type)


cashier = Agent(name="cashier", model="gpt-4o", instructions="You make refunds.", tools=[refund])
billing = Agent(
    name="billing",
    model="gpt-4o",
    instructions="You decide what a customer is owed, and have the cashier pay it.",
    tools=[cashier.as_tool("ask_cashier", "Have the cashier make a refund.")],
)
agent = Agent(
    name="support",
    model="gpt-4o",
    instructions="You help a shop's customers.",
    tools=[
        billing.as_tool(
            "ask_billing", "Have billing deal with a request.", needs_approval=True, on_stream=show_progress
        )
    ],
)
