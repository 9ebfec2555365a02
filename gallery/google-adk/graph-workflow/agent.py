"""A graph `Workflow` with a skipped route, a question to a person, and a join that waits for a gated agent."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from google.adk import Agent, Context, Event, Workflow
from google.adk.apps import App, ResumabilityConfig
from google.adk.events import RequestInput
from google.adk.tools import FunctionTool
from google.adk.workflow import JoinNode
from pydantic import BaseModel

MODEL = "gemini-2.5-flash"


class Triage(BaseModel):
    kind: Literal["question", "complaint"]
    summary: str


class Consent(BaseModel):
    take_case: bool


def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


def open_case(request: str) -> None:
    with Path("cases.log").open("a") as log:
        print(request, file=log)


def route(node_input: Triage) -> Event:
    return Event(route=node_input.kind, state={"summary": node_input.summary})


def ask_manager(summary: str) -> Iterator[RequestInput]:
    yield RequestInput(message=f"Do we take this case? {summary}", response_schema=Consent)


def decide(node_input: Consent, ctx: Context) -> Event:
    return Event(route="take" if node_input.take_case else "leave", output=ctx.state["summary"])


def record(node_input: str) -> str:
    open_case(node_input)
    return "The case is on file."


def report(node_input: dict[str, Any]) -> str:
    return f"{node_input['record']} {node_input['billing']}"


triage = Agent(name="triage", model=MODEL, instruction="Sort the customer's message.", output_schema=Triage)
faq = Agent(name="faq", model=MODEL, instruction="Answer the customer's question.")
billing = Agent(
    name="billing",
    model=MODEL,
    instruction="Refund what is owed.",
    tools=[FunctionTool(refund, require_confirmation=True)],
)

root_agent = Workflow(
    name="desk",
    edges=[
        ("START", triage, route, {"question": faq, "complaint": ask_manager}),
        (ask_manager, decide, {"take": (record, billing)}),
        ((record, billing), JoinNode(name="both"), report),
    ],
)
app = App(name="support", root_agent=root_agent, resumability_config=ResumabilityConfig(is_resumable=True))
