"""An agent that streams its model's answers through LiteLLM, and keeps a short window of messages."""

from typing import Any

from strands import Agent, tool
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.hooks import BeforeToolCallEvent, HookProvider, HookRegistry
from strands.models.litellm import LiteLLMModel
from strands.session import FileSessionManager


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


class Approval(HookProvider):
    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self.ask)

    def ask(self, event: BeforeToolCallEvent) -> None:
        call = event.tool_use
        if call["name"] == "refund" and event.interrupt("approval", reason=call) != "y":
            event.cancel_tool = "The refund was denied."


agent = Agent(
    LiteLLMModel(model_id="anthropic/claude-sonnet-4-5"),
    system_prompt="Refund what is due.",
    tools=[refund],
    hooks=[Approval()],
    conversation_manager=SlidingWindowConversationManager(window_size=4),
    session_manager=FileSessionManager("ticket", storage_dir="sessions"),
)
