"""A crew whose model's answers are streamed through LiteLLM."""

from crewai import LLM, Agent, Crew, Task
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


llm = LLM(model="openai/gpt-4o", is_litellm=True, stream=True)
cashier = Agent(
    role="Cashier", goal="Refund what is due.", backstory="You are fair.", llm=llm, tools=[refund]
)
crew = Crew(
    agents=[cashier], tasks=[Task(description="{request}", expected_output="What was paid.", agent=cashier)]
)
