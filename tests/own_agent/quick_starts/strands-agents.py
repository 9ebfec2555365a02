# without the gate: "hooks=[Approval()]" -> "hooks=[]"
# misspelt: "== \"refund_order\"" -> "== \"refund_orders\""
import os
from pathlib import Path

from strands import Agent, ToolContext, tool
from strands.hooks import BeforeToolCallEvent, HookProvider, HookRegistry
from strands.session import FileSessionManager


@tool(context=True)
def refund_order(order: str, amount: int, tool_context: ToolContext, note: str | None = None) -> str:
    """Refund an order.

    Args:
        order: The order's number.
        amount: How much to pay back.
        note: A word for the customer.
    """
    Path(os.environ["MARKER"]).write_text(order)
    return "Refunded."


class Approval(HookProvider):
    def register_hooks(self, registry: HookRegistry, **kwargs) -> None:
        registry.add_callback(BeforeToolCallEvent, self.ask)

    def ask(self, event: BeforeToolCallEvent) -> None:
        if event.tool_use["name"] == "refund_order":
            answer = event.interrupt("desk-approval", reason={"order": event.tool_use["input"]["order"]})
            if answer.lower() != "y":
                event.cancel_tool = "The refund was refused."


agent = Agent(
    system_prompt="You work at a help desk.",
    tools=[refund_order],
    hooks=[Approval()],
    session_manager=FileSessionManager(session_id="desk"),
)

agent("Refund my order.")
