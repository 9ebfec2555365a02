"""A crew whose tasks run in turn: one reads, a conditional one asks for approval, and another is skipped."""

from pathlib import Path

from crewai import Agent, Crew, Task
from crewai.hooks import ToolCallHookContext, before_tool_call
from crewai.tasks.conditional_task import ConditionalTask
from crewai.tasks.task_output import TaskOutput
from crewai.tools import tool
from pydantic import BaseModel


class Claim(BaseModel):
    summary: str
    is_justified: bool


@tool
def read_ticket(ticket: str) -> str:
    """Read what the customer wrote."""
    return Path("tickets", ticket).read_text()


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


@before_tool_call(tools=["refund"])
def ask_first(context: ToolCallHookContext) -> bool:
    return context.request_human_input(f"Refund {context.tool_input}?", "Type yes to allow it:") == "yes"


def is_justified(output: TaskOutput) -> bool:
    return output.pydantic.is_justified


def is_dispute(output: TaskOutput) -> bool:
    return "lawyer" in output.raw


reader = Agent(
    role="Reader", goal="Understand tickets.", backstory="You are fair.", llm="gpt-4o", tools=[read_ticket]
)
cashier = Agent(
    role="Cashier",
    goal="Refund what is due.",
    backstory="You are fair.",
    llm="gpt-4o",
    tools=[read_ticket, refund],
)
counsel = Agent(role="Counsel", goal="Assess legal risks.", backstory="You are fair.", llm="gpt-4o")
crew = Crew(
    agents=[reader, cashier, counsel],
    tasks=[
        Task(description="{request}", expected_output="The claim.", agent=reader, output_pydantic=Claim),
        ConditionalTask(
            description="Pay the claim.",
            expected_output="What was paid.",
            agent=cashier,
            condition=is_justified,
        ),
        ConditionalTask(
            description="Assess the dispute.",
            expected_output="The risk.",
            agent=counsel,
            condition=is_dispute,
        ),
    ],
)
