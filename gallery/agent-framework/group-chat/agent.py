"""A group chat in which an agent picks each speaker, and one speaker's tool needs approval."""

from pathlib import Path

from agent_framework import Agent, FileCheckpointStorage, tool
from agent_framework.openai import OpenAIChatCompletionClient
from agent_framework.orchestrations import GroupChatBuilder


@tool(approval_mode="always_require")
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


client = OpenAIChatCompletionClient(model="gpt-4o")
chair = Agent(client=client, name="chair", instructions="Pick who speaks next, until the case is settled.")
billing = Agent(
    client=client,
    name="billing",
    description="Pays money back.",
    instructions="Refund what is owed.",
    tools=[refund],
)
risk = Agent(
    client=client,
    name="risk",
    description="Spots fraud.",
    instructions="Judge whether this looks like fraud.",
)

workflow = GroupChatBuilder(
    participants=[billing, risk],
    orchestrator_agent=chair,
    max_rounds=4,
    checkpoint_storage=FileCheckpointStorage("checkpoints"),
).build()
