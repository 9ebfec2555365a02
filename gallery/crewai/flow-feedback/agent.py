"""A stored Flow with a join, a router and two questions in a row, before an agent does the work."""

from crewai import Agent
from crewai.flow import (
    Flow,
    HumanFeedbackPending,
    PendingFeedbackContext,
    and_,
    human_feedback,
    listen,
    or_,
    persist,
    router,
    start,
)
from crewai.flow.human_feedback import HumanFeedbackResult
from crewai.hooks import ToolCallHookContext, before_tool_call
from crewai.tools import tool
from pydantic import BaseModel


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


def reserve_stock() -> None:
    print("reserved a replacement")


def close_ticket() -> None:
    print("closed the ticket")


@before_tool_call(tools=["refund"])
def ask_first(context: ToolCallHookContext) -> bool:
    return context.request_human_input(f"Refund {context.tool_input}?", "Type yes to allow it:") == "yes"


class AskLater:
    """The Flow is stored, and goes on when the answer comes."""

    def request_feedback(self, context: PendingFeedbackContext, flow: Flow) -> str:
        raise HumanFeedbackPending(context=context)


class Ticket(BaseModel):
    request: str = ""
    plan: str = ""


@persist()
class Support(Flow[Ticket]):
    @start()
    def reserve(self) -> None:
        reserve_stock()

    @start()
    async def draft(self) -> None:
        self.state.plan = f"Refund what is due. {self.state.request}"

    @listen(and_(reserve, draft))
    @human_feedback(message="Shall we take this ticket?", provider=AskLater())
    def accept(self) -> str:
        return self.state.request

    @router(accept)
    def sort(self, answer: HumanFeedbackResult) -> str:
        return "taken" if answer.feedback == "yes" else "declined"

    @listen("taken")
    @human_feedback(message="What would you add to the plan?", provider=AskLater())
    def review(self) -> str:
        return self.state.plan

    @listen(review)
    async def settle(self, answer: HumanFeedbackResult) -> None:
        cashier = Agent(
            role="Cashier",
            goal="Refund what is due.",
            backstory="You are fair.",
            llm="gpt-4o",
            tools=[refund],
        )
        await cashier.kickoff_async(f"{self.state.plan} The reviewer adds: {answer.feedback}")

    @listen(or_(settle, "declined"))
    def close(self) -> None:
        close_ticket()
