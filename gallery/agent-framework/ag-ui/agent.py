"""An agent behind the FastAPI endpoint for AG-UI, whose server remembers which refund waits for approval."""

from pathlib import Path

from agent_framework import Agent, tool
from agent_framework.ag_ui import add_agent_framework_fastapi_endpoint
from agent_framework.openai import OpenAIChatCompletionClient
from fastapi import FastAPI


@tool(approval_mode="always_require")
def refund(order: str, amount: float) -> str:
    """Pay an order's money back."""
    with Path("refunds.txt").open("a") as refunds:
        print(order, amount, file=refunds)
    return "refunded"


agent = Agent(
    client=OpenAIChatCompletionClient(model="gpt-4o"),
    instructions="You answer the customers of a shop.",
    tools=[refund],
)
app = FastAPI()
add_agent_framework_fastapi_endpoint(app, agent, "/", snapshot_scope_resolver=lambda request: "shop")
