"""A `LoopAgent` whose clerk waits for a confirmation in the middle of a round, and whose reviewer ends the loop."""

from pathlib import Path

from google.adk.agents import Agent, LoopAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.tools import FunctionTool, exit_loop

MODEL = "gemini-2.5-flash"


def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


clerk = Agent(
    name="clerk",
    model=MODEL,
    instruction="Settle the customer's orders, and heed the reviewer.",
    tools=[FunctionTool(refund, require_confirmation=True)],
)
reviewer = Agent(
    name="reviewer",
    model=MODEL,
    instruction="Say what the clerk has missed. If nothing is missing, call exit_loop.",
    tools=[exit_loop],
)

root_agent = LoopAgent(name="desk", sub_agents=[clerk, reviewer], max_iterations=2)
app = App(name="support", root_agent=root_agent, resumability_config=ResumabilityConfig(is_resumable=True))
