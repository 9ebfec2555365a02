"""Two transfers in a row lead to a gated agent, which sends messages through an `AgentTool`; it is not resumable."""

from pathlib import Path

from google.adk.agents import Agent
from google.adk.tools import FunctionTool
from google.adk.tools.agent_tool import AgentTool

MODEL = "gemini-2.5-flash"


async def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


def notify(customer: str, text: str) -> str:
    """Send the customer a message."""
    with Path("outbox.log").open("a") as outbox:
        print(customer, text, file=outbox)
    return "Sent."


writer = Agent(
    name="writer",
    model=MODEL,
    description="Writes to the customer.",
    instruction="Put the news kindly, and send it.",
    tools=[notify],
)
refunds = Agent(
    name="refunds",
    model=MODEL,
    description="Pays money back.",
    instruction="Refund what is owed, and have the customer told.",
    tools=[AgentTool(writer), FunctionTool(refund, require_confirmation=True)],
)
billing = Agent(
    name="billing",
    model=MODEL,
    description="Deals with invoices and payments.",
    instruction="Explain invoices, and pass refunds on.",
    sub_agents=[refunds],
)
root_agent = Agent(
    name="reception", model=MODEL, instruction="Send the customer to the right desk.", sub_agents=[billing]
)
