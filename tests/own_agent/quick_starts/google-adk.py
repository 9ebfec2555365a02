# without the gate: "require_confirmation=True" -> "require_confirmation=False"
import asyncio
import os
from pathlib import Path

from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
from google.adk.tools import FunctionTool, ToolContext
from pydantic import BaseModel, Field


class Refund(BaseModel):
    order: str
    amount: int = Field(gt=0, le=500)
    note: str | None = None


def refund_order(refund: Refund, tool_context: ToolContext) -> dict:
    """Refund an order."""
    Path(os.environ["MARKER"]).write_text(refund.order)
    return {"status": "success"}


def get_order(order: str) -> dict:
    """Look an order up."""
    Path(os.environ["MARKER"]).write_text(order)
    return {"status": "success", "state": "shipped"}


agent = root_agent = Agent(
    name="help_desk",
    model="gemini-2.5-flash",
    instruction="You work at a help desk.",
    tools=[get_order, FunctionTool(refund_order, require_confirmation=True)],
)

asyncio.run(InMemoryRunner(agent=root_agent).run_debug("Refund my order."))
