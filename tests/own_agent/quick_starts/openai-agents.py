# without the gate: "needs_approval=True" -> "needs_approval=False"
import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from agents import Agent, RunContextWrapper, Runner, function_tool
from pydantic import BaseModel, Field


@dataclass
class Desk:
    customer: str


class Refund(BaseModel):
    order: str = Field(pattern=r"^A-\d{4}$")
    amount: int = Field(gt=0, le=500)
    note: str | None = None


class Reply(BaseModel):
    advice: str


@function_tool
def get_order(order: str) -> str:
    """Look an order up."""
    Path(os.environ["MARKER"]).write_text(order)
    return "Delivered."


@function_tool(needs_approval=True)
async def refund_order(wrapper: RunContextWrapper[Desk], refund: Refund) -> str:
    """Refund an order."""
    Path(os.environ["MARKER"]).write_text(f"{refund.order} for {wrapper.context.customer}")
    return "Refunded."


def instructions(wrapper: RunContextWrapper[Desk], _: Agent[Desk]) -> str:
    return f"You work at a help desk. The customer is {wrapper.context.customer}."


agent = Agent[Desk](
    name="Help desk",
    model="gpt-4o",
    instructions=instructions,
    tools=[get_order, refund_order],
    handoffs=[Agent(name="Sales", instructions="You answer questions about prices.")],
    output_type=Reply,
)

print(asyncio.run(Runner.run(agent, "Refund my order.", context=Desk("Ada"))).final_output)
