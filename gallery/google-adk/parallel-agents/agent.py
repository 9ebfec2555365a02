"""A `SequentialAgent` in which one branch of a `ParallelAgent` waits for a confirmation while the other finishes."""

from pathlib import Path

from google.adk.agents import Agent, ParallelAgent, SequentialAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.tools import FunctionTool

MODEL = "gemini-2.5-flash"


def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


def notify(customer: str, text: str) -> str:
    """Send the customer a message."""
    with Path("outbox.log").open("a") as outbox:
        print(customer, text, file=outbox)
    return "Sent."


triage = Agent(name="triage", model=MODEL, instruction="Say what the customer wants.", output_key="wish")
billing = Agent(
    name="billing",
    model=MODEL,
    instruction="Refund what is owed. The customer wants: {wish}",
    tools=[FunctionTool(refund, require_confirmation=True)],
)
care = Agent(name="care", model=MODEL, instruction="Keep the customer informed.", tools=[notify])
reporter = Agent(name="reporter", model=MODEL, instruction="Sum up what was done.")

root_agent = SequentialAgent(
    name="desk", sub_agents=[triage, ParallelAgent(name="work", sub_agents=[billing, care]), reporter]
)
app = App(name="support", root_agent=root_agent, resumability_config=ResumabilityConfig(is_resumable=True))
