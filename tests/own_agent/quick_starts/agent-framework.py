# without the gate: "@tool(approval_mode=\"always_require\")" -> "@tool"
# misspelt: "always_require" -> "always_required"
import asyncio
import os
from pathlib import Path
from typing import Annotated

from agent_framework import Agent, FunctionInvocationContext, tool
from agent_framework.openai import OpenAIChatClient
from pydantic import Field


@tool(approval_mode="always_require")
def refund_order(
    order: Annotated[str, Field(pattern=r"^A-\d{4}$")],
    amount: Annotated[int, Field(gt=0, le=500)],
    context: FunctionInvocationContext,
    note: str | None = None,
) -> str:
    """Refund an order."""
    Path(os.environ["MARKER"]).write_text(order)
    return "Refunded."


async def find_order(customer: Annotated[str, "The customer's name."]) -> str:
    """Find a customer's latest order."""
    Path(os.environ["MARKER"]).write_text(customer)
    return "A-1001"


agent = Agent(
    client=OpenAIChatClient(model="gpt-4o"),
    name="HelpDesk",
    instructions="You work at a help desk.",
    tools=[refund_order, find_order],
)


async def main() -> None:
    print(await agent.run("Refund my order.", session=agent.create_session()))


asyncio.run(main())
