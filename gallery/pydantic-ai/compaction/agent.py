"""A history processor shortens old results, and OpenAI compacts the history between a pause and the next."""

from dataclasses import replace
from pathlib import Path

from pydantic_ai import Agent, DeferredToolRequests, ModelMessage, ToolReturnPart
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.models.openai import OpenAICompaction, OpenAIResponsesModel


def shorten(message: ModelMessage) -> ModelMessage:
    parts = [
        replace(part, content=part.model_response_str()[:200]) if isinstance(part, ToolReturnPart) else part
        for part in message.parts
    ]
    return replace(message, parts=parts)


def shorten_old_results(messages: list[ModelMessage]) -> list[ModelMessage]:
    return [*map(shorten, messages[:-1]), messages[-1]]


agent = Agent(
    OpenAIResponsesModel("gpt-4o"),
    instructions="You help a shop's customers.",
    # The threshold is low, so that a short conversation is compacted too.
    capabilities=[ProcessHistory(shorten_old_results), OpenAICompaction(message_count_threshold=2)],
    output_type=[str, DeferredToolRequests],
)


@agent.tool_plain(requires_approval=True)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."
