"""An agent that gets its gated tool from a context provider, and whose history is compacted around each run."""

from pathlib import Path
from typing import Any

from agent_framework import (
    Agent,
    CompactionProvider,
    ContextProvider,
    InMemoryHistoryProvider,
    SessionContext,
    SlidingWindowStrategy,
    ToolResultCompactionStrategy,
    tool,
)
from agent_framework.openai import OpenAIChatCompletionClient


@tool(approval_mode="always_require")
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


class Billing(ContextProvider):
    async def before_run(self, *, context: SessionContext, **_: Any) -> None:
        context.extend_instructions(self.source_id, "Refund what is owed.")
        context.extend_tools(self.source_id, [refund])


compaction = CompactionProvider(
    before_strategy=SlidingWindowStrategy(keep_last_groups=20),
    after_strategy=ToolResultCompactionStrategy(keep_last_tool_call_groups=1),
)
agent = Agent(
    client=OpenAIChatCompletionClient(model="gpt-4o"),
    name="support",
    instructions="You look after a shop's customers.",
    context_providers=[InMemoryHistoryProvider(skip_excluded=True), compaction, Billing("billing")],
)
