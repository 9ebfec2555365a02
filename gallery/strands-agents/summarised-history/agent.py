"""An agent whose older messages are replaced by a summary while it works and waits for approval."""

from pathlib import Path

from strands import Agent, tool
from strands.context_manager import ContextManager, Offload
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.vended_interventions.hitl import HumanInTheLoop


@tool
def read_ticket(ticket: str) -> str:
    """Read what the customer wrote."""
    return Path("tickets", ticket).read_text()


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


agent = Agent(
    OpenAIModel(model_id="gpt-4o"),
    system_prompt="Read the ticket, and refund what is due.",
    tools=[read_ticket, refund],
    interventions=[HumanInTheLoop(allowed_tools=["read_ticket", "retrieve_context"])],
    context_manager=ContextManager(strategies=[Offload.summarize("*").when(preserve_recent=2)]),
    session_manager=SnapshotSessionManager(
        "ticket", storage=LocalFileStorage("sessions"), save_latest_on="message"
    ),
)
