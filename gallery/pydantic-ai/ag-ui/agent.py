"""An agent behind `AGUIAdapter`, whose client holds the history and answers the interrupt for a refund."""

from pathlib import Path

from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.ui.ag_ui import AGUIAdapter
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

agent = Agent(
    "openai:gpt-4o",
    instructions="You answer the customers of a shop.",
    output_type=[str, DeferredToolRequests],
)


@agent.tool_plain(requires_approval=True)
def refund(order: str, amount: float) -> str:
    """Pay an order's money back."""
    with Path("refunds.txt").open("a") as refunds:
        print(order, amount, file=refunds)
    return "refunded"


async def run(request: Request) -> Response:
    return await AGUIAdapter.dispatch_request(request, agent=agent)


app = Starlette(routes=[Route("/", run, methods=["POST"])])
