"""A resumable app behind the AG-UI project's `ADKAgent`, whose confirmations are interrupts."""

from pathlib import Path

from ag_ui_adk import ADKAgent, add_adk_fastapi_endpoint
from fastapi import FastAPI
from google.adk.agents import Agent
from google.adk.apps import App, ResumabilityConfig
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import FunctionTool


def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return "Refunded."


root_agent = Agent(
    name="support",
    model="gemini-2.5-flash",
    instruction="Refund what is owed.",
    tools=[FunctionTool(refund, require_confirmation=True)],
)
support = App(
    name="support", root_agent=root_agent, resumability_config=ResumabilityConfig(is_resumable=True)
)
served = ADKAgent.from_app(
    support,
    user_id="customer",
    session_service=SqliteSessionService("sessions.db"),
    emit_interrupt_outcome=True,
)

app = FastAPI()
add_adk_fastapi_endpoint(app, served)
