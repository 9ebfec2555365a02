"""A run streams its events, and a tool whose service fails asks the model to try once more."""

from pathlib import Path

from pydantic_ai import (
    Agent,
    AgentRunResultEvent,
    FunctionToolCallEvent,
    ModelMessagesTypeAdapter,
    ModelRetry,
)

agent = Agent("openai:gpt-4o", instructions="You answer a shop's support tickets.")


def send(customer: str, text: str) -> str:
    with Path("messages.log").open("a") as log:
        print(customer, text, file=log)
    return "Sent."


@agent.tool_plain
async def read_ticket(ticket: str) -> str:
    """Read what a customer wrote."""
    return Path("tickets", ticket).read_text()


@agent.tool_plain(retries=1)
def notify(customer: str, text: str) -> str:
    """Send a message to a customer."""
    try:
        return send(customer, text)
    except Exception as error:
        raise ModelRetry(f"The mail service failed: {error}") from error


async def chat(conversation: str, message: str) -> None:
    file = Path(f"{conversation}.json")
    history = ModelMessagesTypeAdapter.validate_json(file.read_bytes()) if file.exists() else None
    async with agent.run_stream_events(message, message_history=history) as events:
        async for event in events:
            if isinstance(event, FunctionToolCallEvent):
                print(f"Calling {event.part.tool_name}")
            elif isinstance(event, AgentRunResultEvent):
                file.write_bytes(event.result.all_messages_json())
                print(event.result.output)
