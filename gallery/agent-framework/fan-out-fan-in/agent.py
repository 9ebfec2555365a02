"""A workflow with a skipped branch, and a fan-in that holds one finished branch while the other awaits approval."""

from pathlib import Path
from typing import Never

from agent_framework import (
    Agent,
    AgentExecutor,
    AgentExecutorResponse,
    Case,
    Default,
    FileCheckpointStorage,
    WorkflowBuilder,
    WorkflowContext,
    executor,
    tool,
)
from agent_framework.openai import OpenAIChatCompletionClient


@tool(approval_mode="always_require")
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


def open_case(request: str) -> None:
    with Path("cases.log").open("a") as log:
        print(request, file=log)


@executor
async def intake(request: str, ctx: WorkflowContext[str]) -> None:
    await ctx.send_message(request.strip())


@executor
async def turn_away(request: str, ctx: WorkflowContext[Never, str]) -> None:
    await ctx.yield_output("Please tell us what you need.")


@executor
async def record(request: str, ctx: WorkflowContext[str]) -> None:
    open_case(request)
    await ctx.send_message(request)


@executor
async def report(answers: list[AgentExecutorResponse], ctx: WorkflowContext[Never, str]) -> None:
    await ctx.yield_output(" ".join(answer.agent_response.text for answer in answers))


client = OpenAIChatCompletionClient(model="gpt-4o")
billing = AgentExecutor(
    Agent(client=client, name="billing", instructions="Refund what is owed.", tools=[refund])
)
risk = AgentExecutor(Agent(client=client, name="risk", instructions="Judge whether this looks like fraud."))

workflow = (
    WorkflowBuilder(
        name="support", start_executor=intake, checkpoint_storage=FileCheckpointStorage("checkpoints")
    )
    .add_switch_case_edge_group(intake, [Case(lambda request: not request, turn_away), Default(record)])
    .add_fan_out_edges(record, [billing, risk])
    .add_fan_in_edges([billing, risk], report)
    .build()
)
