"""A graph whose branches run side by side: one finishes, one asks for approval, one is skipped, and a join follows."""

from collections.abc import Callable
from typing import Any

from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent, HookProvider, HookRegistry
from strands.models.openai import OpenAIModel
from strands.multiagent import GraphBuilder, MultiAgentBase, MultiAgentResult, Status
from strands.multiagent.graph import GraphState
from strands.session import FileSessionManager


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


def reserve_stock() -> None:
    print("reserved a replacement")


def close_ticket() -> None:
    print("closed the ticket")


class Step(MultiAgentBase):
    """A node that is plain code."""

    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__()
        self.work = work

    async def invoke_async(self, task: Any, invocation_state: Any = None, **kwargs: Any) -> MultiAgentResult:
        self.work()
        return MultiAgentResult(status=Status.COMPLETED)


class Approval(HookProvider):
    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self.ask)

    def ask(self, event: BeforeToolCallEvent) -> None:
        call = event.tool_use
        if call["name"] == "refund" and event.interrupt("approval", reason=call) != "y":
            event.cancel_tool = "The refund was denied."


def is_dispute(state: GraphState) -> bool:
    return "lawyer" in str(state.task)


def both_are_done(state: GraphState) -> bool:
    return {"stock", "billing"} <= {node.node_id for node in state.completed_nodes}


model = OpenAIModel(model_id="gpt-4o")
builder = GraphBuilder()
builder.add_node(Agent(model, system_prompt="Say what the customer wants."), "intake")
builder.add_node(Step(reserve_stock), "stock")
builder.add_node(
    Agent(model, system_prompt="Refund what is due.", tools=[refund], hooks=[Approval()]), "billing"
)
builder.add_node(Agent(model, system_prompt="Assess the legal risk."), "legal")
builder.add_node(Step(close_ticket), "close")
builder.add_edge("intake", "stock")
builder.add_edge("intake", "billing")
builder.add_edge("intake", "legal", condition=is_dispute)
builder.add_edge("stock", "close", condition=both_are_done)
builder.add_edge("billing", "close", condition=both_are_done)
builder.add_edge("legal", "close", condition=both_are_done)
builder.set_max_node_executions(10)
builder.set_session_manager(FileSessionManager("ticket", storage_dir="sessions"))
graph = builder.build()
