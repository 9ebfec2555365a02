"""A Magentic team: a person reviews the manager's plan, and later approves a member's call."""

from pathlib import Path

from agent_framework import Agent, FileCheckpointStorage, tool
from agent_framework.openai import OpenAIChatCompletionClient
from agent_framework.orchestrations import MagenticBuilder


@tool(approval_mode="always_require")
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


client = OpenAIChatCompletionClient(model="gpt-4o")
manager = Agent(client=client, name="manager", instructions="Plan the work, and see it through.")
billing = Agent(
    client=client,
    name="billing",
    description="Pays money back.",
    instructions="Refund what is owed.",
    tools=[refund],
)

workflow = MagenticBuilder(
    participants=[billing],
    manager_agent=manager,
    enable_plan_review=True,
    max_round_count=4,
    checkpoint_storage=FileCheckpointStorage("checkpoints"),
).build()
