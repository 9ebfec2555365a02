"""An agent on LiteLLM's client, whose events are replaced by a summary after every second invocation."""

from pathlib import Path

from google.adk.agents import Agent
from google.adk.apps.app import App, EventsCompactionConfig, ResumabilityConfig
from google.adk.models.lite_llm import LiteLlm
from google.adk.tools import FunctionTool


def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


root_agent = Agent(
    name="support",
    model=LiteLlm("openai/gpt-4o"),
    instruction="Refund what is owed.",
    tools=[FunctionTool(refund, require_confirmation=True)],
)
app = App(
    name="support",
    root_agent=root_agent,
    events_compaction_config=EventsCompactionConfig(compaction_interval=2, overlap_size=1),
    resumability_config=ResumabilityConfig(is_resumable=True),
)
