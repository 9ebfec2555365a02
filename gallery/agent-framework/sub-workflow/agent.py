"""A concurrent orchestration runs as a sub-workflow, and its requests for approval come out through the parent."""

from pathlib import Path

from agent_framework import (
    Agent,
    FileCheckpointStorage,
    WorkflowBuilder,
    WorkflowContext,
    WorkflowExecutor,
    executor,
    tool,
)
from agent_framework.openai import OpenAIChatCompletionClient
from agent_framework.orchestrations import ConcurrentBuilder


@tool(approval_mode="always_require")
async def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


def open_case(request: str) -> None:
    with Path("cases.log").open("a") as log:
        print(request, file=log)


@executor
async def record(request: str, ctx: WorkflowContext[str]) -> None:
    open_case(request)
    await ctx.send_message(request)


client = OpenAIChatCompletionClient(model="gpt-4o")
billing = Agent(client=client, name="billing", instructions="Refund what is owed.", tools=[refund])
risk = Agent(client=client, name="risk", instructions="Judge whether this looks like fraud.")

team = WorkflowExecutor(
    ConcurrentBuilder(participants=[billing, risk]).build(),
    id="team",
    propagate_request=True,
    allow_direct_output=True,
)
workflow = (
    WorkflowBuilder(
        name="support", start_executor=record, checkpoint_storage=FileCheckpointStorage("checkpoints")
    )
    .add_edge(record, team)
    .build()
)
