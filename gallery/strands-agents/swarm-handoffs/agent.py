"""A swarm whose first agent does its own work and hands the ticket on to one that needs approval."""

from typing import Any

from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent, HookProvider, HookRegistry
from strands.models.openai import OpenAIModel
from strands.multiagent import Swarm
from strands.session import FileSessionManager


@tool
def notify(customer: str, text: str) -> str:
    """Send the customer a message."""
    print(f"to {customer}: {text}")
    return "Sent."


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


model = OpenAIModel(model_id="gpt-4o")
front_desk = Agent(
    model,
    name="front_desk",
    description="Talks to the customer.",
    system_prompt="Tell the customer that we are on it, then hand the ticket to billing.",
    tools=[notify],
)
billing = Agent(
    model,
    name="billing",
    description="Makes refunds.",
    system_prompt="Refund what is due.",
    tools=[refund],
    hooks=[Approval()],
)
swarm = Swarm(
    [front_desk, billing],
    entry_point=front_desk,
    max_handoffs=5,
    session_manager=FileSessionManager("ticket", storage_dir="sessions"),
)
