"""Two transfers in a row lead to a gated agent, which reads tickets through an `AgentTool`; it is not resumable."""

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


def read_ticket(ticket: str) -> str:
    """Read what the customer wrote."""
    return Path("tickets", ticket).read_text()


reader = Agent(
    name="reader",
    model=MODEL,
    description="Says what a ticket is about.",
    instruction="Read the ticket, and sum it up.",
    tools=[read_ticket],
)
refunds = Agent(
    name="refunds",
    model=MODEL,
    description="Pays money back.",
    instruction="Have the ticket read, then refund what is owed.",
    tools=[AgentTool(reader), FunctionTool(refund, require_confirmation=True)],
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
