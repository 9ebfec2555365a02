"""A crew with two tasks that run side by side, one of which asks for approval, and a third that joins them."""

from crewai import Agent, Crew, Task
from crewai.hooks import ToolCallHookContext, before_tool_call
from crewai.tools import tool


@tool
async def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


def reserve_stock() -> None:
    print("reserved a replacement")


@before_tool_call(tools=["refund"])
def ask_first(context: ToolCallHookContext) -> bool:
    return context.request_human_input(f"Refund {context.tool_input}?", "Type yes to allow it:") == "yes"


cashier = Agent(
    role="Cashier", goal="Refund what is due.", backstory="You are fair.", llm="gpt-4o", tools=[refund]
)
packer = Agent(role="Packer", goal="Choose replacements.", backstory="You are fair.", llm="gpt-4o")
writer = Agent(role="Writer", goal="Answer customers.", backstory="You are fair.", llm="gpt-4o")
paying = Task(description="{request}", expected_output="What was paid.", agent=cashier, async_execution=True)
packing = Task(
    description="Choose a replacement.",
    expected_output="An article.",
    agent=packer,
    async_execution=True,
    callback=lambda output: reserve_stock(),
)
reply = Task(
    description="Write the reply.", expected_output="A letter.", agent=writer, context=[paying, packing]
)
crew = Crew(agents=[cashier, packer, writer], tasks=[paying, packing, reply])
