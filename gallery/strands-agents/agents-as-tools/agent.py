"""An approval that is asked for two agents deep, under a supervisor that ends with structured output."""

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
async def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


model = OpenAIModel(model_id="gpt-4o")
cashier = Agent(
    model,
    name="cashier",
    description="Pays refunds out.",
    system_prompt="Pay the refunds that you are asked for.",
    tools=[refund],
    interventions=[HumanInTheLoop()],
)
billing = Agent(
    model,
    name="billing",
    description="Decides what is due.",
    system_prompt="Work out what is due, and have the cashier pay it.",
    tools=[cashier],
)
supervisor = Agent(
    model,
    system_prompt="Settle tickets. Leave money to billing.",
    tools=[billing],
    structured_output_model=Outcome,
    session_manager=SnapshotSessionManager(
        "ticket", storage=LocalFileStorage("sessions"), save_latest_on="message"
    ),
)
