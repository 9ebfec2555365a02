# without the gate: "@agent.tool(requires_approval=True)" -> "@agent.tool"
import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, SecretStr
from pydantic_ai import Agent, RunContext


class Customers:
    async def name_of(self, customer: int) -> str:
        return "Ada"


@dataclass
class Desk:
    customer: int
    customers: Customers


class Refund(BaseModel):
    order: str = Field(pattern=r"^A-\d{4}$")
    amount: int = Field(gt=0, le=500)
    card: SecretStr
    note: str | None = None


class Reply(BaseModel):
    advice: str
    risk: int = Field(ge=1, le=10)


agent = Agent("openai:gpt-4o", deps_type=Desk, output_type=Reply, instructions="You work at a help desk.")


@agent.instructions
async def greet(ctx: RunContext[Desk]) -> str:
    return f"The customer is {await ctx.deps.customers.name_of(ctx.deps.customer)!r}."


@agent.tool(requires_approval=True)
async def refund_order(ctx: RunContext[Desk], refund: Refund) -> str:
    """Refund an order."""
    Path(os.environ["MARKER"]).write_text(refund.order)
    return "Refunded."


print(agent.run_sync("Refund my order.", deps=Desk(7, Customers())).output)
