"""With `tool_use_behavior`, a gated tool's result ends the run, and an output guardrail checks it."""

from pathlib import Path

from agents import (
    Agent,
    GuardrailFunctionOutput,
    RunContextWrapper,
    SQLiteSession,
    StopAtTools,
    function_tool,
    output_guardrail,
)


@function_tool(needs_approval=True)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."


@output_guardrail
def no_internal_notes(ctx: RunContextWrapper[None], agent: Agent, output: str) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(output_info=None, tripwire_triggered="INTERNAL" in output)


agent = Agent(
    name="support",
    model="gpt-4o",
    instructions="You help a shop's customers.",
    tools=[refund],
    tool_use_behavior=StopAtTools(stop_at_tool_names=["refund"]),
    output_guardrails=[no_internal_notes],
)

session = SQLiteSession("customer-1", "sessions.sqlite")
