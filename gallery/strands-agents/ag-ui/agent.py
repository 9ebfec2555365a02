"""An agent behind an AG-UI endpoint, which interrupts the run for a refund and stores each thread's session."""

from ag_ui.core import RunAgentInput
from ag_ui_strands import StrandsAgent, StrandsAgentConfig, ToolBehavior, create_strands_app
from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


def session_of(run: RunAgentInput) -> SnapshotSessionManager:
    return SnapshotSessionManager(
        run.thread_id, storage=LocalFileStorage("sessions"), save_latest_on="message"
    )


agent = Agent(OpenAIModel(model_id="gpt-4o"), system_prompt="Refund what is due.", tools=[refund])
config = StrandsAgentConfig(
    tool_behaviors={"refund": ToolBehavior(interrupt_on_call=True)}, session_manager_provider=session_of
)
app = create_strands_app(StrandsAgent(agent, name="support", config=config))
