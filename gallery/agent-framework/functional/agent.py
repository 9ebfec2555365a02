"""A `@workflow` function, which runs again from its top after each approval and replays its finished steps."""

from pathlib import Path
from typing import Any

from agent_framework import (
    Agent,
    AgentSession,
    Content,
    FileCheckpointStorage,
    Message,
    RunContext,
    step,
    tool,
    workflow,
)
from agent_framework.openai import OpenAIChatCompletionClient

Stored = dict[str, Any]


@tool(approval_mode="always_require")
async def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


def open_case(request: str) -> None:
    with Path("cases.log").open("a") as log:
        print(request, file=log)


client = OpenAIChatCompletionClient(model="gpt-4o")
billing = Agent(client=client, name="billing", instructions="Refund what is owed.", tools=[refund])


@step
async def record(request: str) -> Stored:
    open_case(request)
    return billing.create_session().to_dict()


@step
async def work(stored: Stored, said: list[Stored]) -> tuple[Stored, str, list[Stored]]:
    """The session goes in and out, since only a step's result is replayed."""
    session = AgentSession.from_dict(stored)
    result = await billing.run(Message("user", [Content.from_dict(each) for each in said]), session=session)
    return session.to_dict(), result.text, [each.to_dict() for each in result.user_input_requests]


@step
async def ask(request: Stored, ctx: RunContext) -> Stored:
    answer = await ctx.request_info(Content.from_dict(request), response_type=Content)
    return answer.to_dict()


@workflow
async def settle(request: str) -> str:
    session, said = await record(request), [Content.from_text(request).to_dict()]
    while said:
        session, text, requests = await work(session, said)
        said = [await ask(each) for each in requests]
    return text


support = settle.build(checkpoint_storage=FileCheckpointStorage("checkpoints"))
