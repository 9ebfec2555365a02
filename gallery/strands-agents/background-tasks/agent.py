"""A tool that is approved first and then runs as a background task, while the model goes on."""

from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.vended_interventions.hitl import HumanInTheLoop


@tool
async def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


agent = Agent(
    OpenAIModel(model_id="gpt-4o"),
    system_prompt="Refund what is due.",
    tools=[refund],
    interventions=[HumanInTheLoop(allowed_tools=["strands_manage_background_task"])],
    background_tasks={"always": [refund]},
    session_manager=SnapshotSessionManager(
        "ticket", storage=LocalFileStorage("sessions"), save_latest_on="message"
    ),
)
