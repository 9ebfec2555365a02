"""A crew that writes a checkpoint after each task, so that a restart can skip the finished ones."""

from crewai import Agent, CheckpointConfig, Crew, Task
from crewai.hooks import ToolCallHookContext, before_tool_call
from crewai.tools import tool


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


@before_tool_call(tools=["refund"])
def ask_first(context: ToolCallHookContext) -> bool:
    return context.request_human_input(f"Refund {context.tool_input}?", "Type yes to allow it:") == "yes"


front_desk = Agent(
    role="Front desk",
    goal="Keep customers informed.",
    backstory="You are fair.",
    llm="gpt-4o",
    tools=[notify],
)
cashier = Agent(
    role="Cashier", goal="Refund what is due.", backstory="You are fair.", llm="gpt-4o", tools=[refund]
)
crew = Crew(
    agents=[front_desk, cashier],
    tasks=[
        Task(
            description="Confirm that we got this: {request}",
            expected_output="What was sent.",
            agent=front_desk,
        ),
        Task(description="{request}", expected_output="What was paid.", agent=cashier),
    ],
    checkpoint=CheckpointConfig(location="checkpoints"),
)
