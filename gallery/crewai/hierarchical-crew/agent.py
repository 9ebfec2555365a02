"""A crew whose manager delegates to a coworker, whose tool needs approval."""

from crewai import Agent, Crew, Process, Task
from crewai.hooks import ToolCallHookContext, before_tool_call
from crewai.tools import tool


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


@before_tool_call(tools=["refund"])
def ask_first(context: ToolCallHookContext) -> bool:
    return context.request_human_input(f"Refund {context.tool_input}?", "Type yes to allow it:") == "yes"


cashier = Agent(
    role="Cashier",
    goal="Refund what is due.",
    backstory="You are fair.",
    llm="gpt-4o",
    tools=[refund],
    max_iter=4,
)
crew = Crew(
    agents=[cashier],
    tasks=[Task(description="{request}", expected_output="What was done.")],
    process=Process.hierarchical,
    manager_llm="gpt-4o",
)
