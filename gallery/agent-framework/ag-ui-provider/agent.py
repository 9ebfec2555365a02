"""An agent behind the AG-UI endpoint, to which a context provider hands its gated tool for each run."""

from pathlib import Path
from typing import Any

from agent_framework import Agent, ContextProvider, SessionContext, tool
from agent_framework.ag_ui import add_agent_framework_fastapi_endpoint
from agent_framework.openai import OpenAIChatCompletionClient
from fastapi import FastAPI


@tool(approval_mode="always_require")
def refund(order: str, amount: float) -> str:
    """Pay an order's money back."""
    with Path("refunds.txt").open("a") as refunds:
        print(order, amount, file=refunds)
    return "refunded"


class Billing(ContextProvider):
    async def before_run(self, *, context: SessionContext, **_: Any) -> None:
        context.extend_instructions(self.source_id, "Refund an order only if it arrived damaged.")
        context.extend_tools(self.source_id, [refund])


agent = Agent(
    client=OpenAIChatCompletionClient(model="gpt-4o"),
    instructions="You answer the customers of a shop.",
    context_providers=[Billing("billing")],
)
app = FastAPI()
add_agent_framework_fastapi_endpoint(app, agent, "/", snapshot_scope_resolver=lambda request: "shop")
