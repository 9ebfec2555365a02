"""An agent that stops at a checkpoint before and after its tools, and ends with structured output."""

from pydantic import BaseModel
from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.vended_interventions.hitl import HumanInTheLoop


class Outcome(BaseModel):
    """What became of the ticket."""

    summary: str


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


agent = Agent(
    OpenAIModel(model_id="gpt-4o"),
    system_prompt="Refund what is due.",
    tools=[refund],
    interventions=[HumanInTheLoop(allowed_tools=["Outcome"])],
    structured_output_model=Outcome,
    checkpointing=True,
    session_manager=SnapshotSessionManager("ticket", storage=LocalFileStorage("sessions")),
)
