"""A `LongRunningFunctionTool`, whose final result the client sends later, beside a tool that needs confirmation."""

from pathlib import Path

from google.adk.agents import Agent
from google.adk.apps import App, ResumabilityConfig
from google.adk.tools import FunctionTool, LongRunningFunctionTool


def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


def notify(customer: str, text: str) -> dict[str, str]:
    """Queue a letter to the customer. The post room reports when it has gone."""
    with Path("outbox.log").open("a") as outbox:
        print(customer, text, file=outbox)
    return {"status": "pending"}


root_agent = Agent(
    name="support",
    model="gemini-2.5-flash",
    instruction="Refund what is owed, and write to the customer.",
    tools=[FunctionTool(refund, require_confirmation=True), LongRunningFunctionTool(notify)],
)
app = App(name="support", root_agent=root_agent, resumability_config=ResumabilityConfig(is_resumable=True))
