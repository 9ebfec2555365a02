"""A graph skips a branch or runs two side by side, and a sub-agent in one of them asks at the keyboard."""

from pathlib import Path
from typing import Literal

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_graph import GraphBuilder, StepContext, TypeExpression, reduce_list_append


def ask(ctx: RunContext, requests: DeferredToolRequests) -> DeferredToolResults:
    results = DeferredToolResults()
    for call in requests.approvals:
        results.approvals[call.tool_call_id] = input(f"Run {call.tool_name}({call.args})? [y/n] ") == "y"
    return results


sorter = Agent("openai:gpt-4o", instructions="Sort the message.", output_type=Literal["spam", "request"])
support = Agent("openai:gpt-4o", instructions="You help a shop's customers.")
billing = Agent(
    "openai:gpt-4o", instructions="You make refunds.", capabilities=[HandleDeferredToolCalls(ask)]
)


@billing.tool_plain(requires_approval=True)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."


@support.tool
async def ask_billing(ctx: RunContext, request: str) -> str:
    """Have the billing desk deal with a request."""
    return (await billing.run(request, usage=ctx.usage)).output


builder = GraphBuilder(input_type=str, output_type=list[str] | None)


@builder.step
async def sort(ctx: StepContext[None, None, str]) -> str | None:
    return ctx.inputs if (await sorter.run(ctx.inputs)).output == "request" else None


@builder.step
async def answer(ctx: StepContext[None, None, str]) -> str:
    return (await support.run(ctx.inputs)).output


@builder.step
async def archive(ctx: StepContext[None, None, str]) -> str:
    with Path("requests.log").open("a") as log:
        print(ctx.inputs, file=log)
    return "Archived."


both = builder.join(reduce_list_append, initial_factory=list[str])
builder.add(
    builder.edge_from(builder.start_node).to(sort),
    builder.edge_from(sort).to(
        builder.decision()
        .branch(builder.match(str).to(answer, archive))
        .branch(builder.match(TypeExpression[None], matches=lambda found: found is None).to(builder.end_node))
    ),
    builder.edge_from(answer, archive).to(both),
    builder.edge_from(both).to(builder.end_node),
)
graph = builder.build()
