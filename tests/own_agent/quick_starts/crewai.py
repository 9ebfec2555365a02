# without the gate: "raise HookAborted(reason=\"A person said no.\")" -> "pass"
# misspelt: "tools=[\"refund_order\"]" -> "tools=[\"refund_ordr\"]"
import os
from pathlib import Path

from crewai import Agent, Crew, Task
from crewai.hooks import HookAborted, InterceptionPoint, on
from crewai.tools import BaseTool, tool
from pydantic import BaseModel, Field


class Refund(BaseModel):
    order: str = Field(pattern=r"^A-\d{4}$")
    amount: int = Field(gt=0, le=500)
    note: str | None = None


class Reply(BaseModel):
    advice: str


class RefundTool(BaseTool):
    name: str = "Refund Order"
    description: str = "Refund an order."
    args_schema: type[BaseModel] = Refund

    def _run(self, order: str, amount: int, note: str | None = None) -> str:
        Path(os.environ["MARKER"]).write_text(order)
        return "Refunded."


@tool("Find Order")
def find_order(customer: str) -> str:
    """Find a customer's latest order."""
    Path(os.environ["MARKER"]).write_text(customer)
    return "A-1001"


@on(InterceptionPoint.PRE_TOOL_CALL, tools=["refund_order"])
def ask_first(context):
    answer = context.request_human_input(prompt=f"Refund {context.tool_input}?")
    if answer.lower() != "yes":
        raise HookAborted(reason="A person said no.")


clerk = Agent(role="Clerk", goal="Find orders.", backstory="Careful.", llm="gpt-4o", tools=[find_order])
cashier = Agent(role="Cashier", goal="Settle claims.", backstory="Fair.", llm="gpt-4o", tools=[RefundTool()])
tasks = [
    Task(description="Find the order of {customer}.", expected_output="Its number.", agent=clerk),
    Task(description="Settle the claim.", expected_output="What was done.", agent=cashier),
    Task(description="Advise {customer}.", expected_output="Advice.", agent=cashier, output_pydantic=Reply),
]
agent = Crew(agents=[clerk, cashier], tasks=tasks)

print(agent.kickoff(inputs={"customer": "Ada"}))
