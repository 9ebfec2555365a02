"""A sequential orchestration as an agent: a person reviews the first agent's work, then approves the second's call."""

from pathlib import Path

from agent_framework import Agent, FileCheckpointStorage, tool
from agent_framework.openai import OpenAIChatCompletionClient
from agent_framework.orchestrations import SequentialBuilder


@tool(approval_mode="always_require")
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


@tool
def notify(customer: str, text: str) -> str:
    """Send the customer a message."""
    with Path("outbox.log").open("a") as outbox:
        print(customer, text, file=outbox)
    return "Sent."


@tool
def read_ticket(ticket: str) -> str:
    """Read what the customer wrote."""
    return Path("tickets", ticket).read_text()


client = OpenAIChatCompletionClient(model="gpt-4o")
reader = Agent(
    client=client, name="reader", instructions="Say what the ticket asks for.", tools=[read_ticket]
)
billing = Agent(
    client=client, name="billing", instructions="Refund what is owed, and say so.", tools=[refund, notify]
)

workflow = (
    SequentialBuilder(participants=[reader, billing], checkpoint_storage=FileCheckpointStorage("checkpoints"))
    .with_request_info(agents=[reader])
    .build()
)
agent = workflow.as_agent(name="support")
