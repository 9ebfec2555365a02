"""Guardrails check a gated tool's arguments before the approver is asked, and its result before the model sees it."""

import json
import re
from pathlib import Path

from agents import (
    Agent,
    RunConfig,
    ToolExecutionConfig,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailData,
    ToolOutputGuardrailData,
    function_tool,
    tool_input_guardrail,
    tool_output_guardrail,
)


@tool_input_guardrail
def within_policy(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    if json.loads(data.context.tool_arguments)["amount"] > 1000:
        return ToolGuardrailFunctionOutput.reject_content("A refund may be 1000 at most.")
    return ToolGuardrailFunctionOutput.allow()


@tool_output_guardrail
async def no_card_numbers(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    if re.search(r"\d{16}", str(data.output)):
        return ToolGuardrailFunctionOutput.raise_exception()
    return ToolGuardrailFunctionOutput.allow()


@function_tool
def read_ticket(ticket: str) -> str:
    """Read what a customer wrote."""
    return Path("tickets", ticket).read_text()


@function_tool(
    needs_approval=True, tool_input_guardrails=[within_policy], tool_output_guardrails=[no_card_numbers]
)
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.log").open("a") as log:
        print(order, amount, file=log)
    return f"Refunded {amount} for {order}."


agent = Agent(
    name="support",
    model="gpt-4o",
    instructions="You settle a shop's support tickets.",
    tools=[read_ticket, refund],
)

run_config = RunConfig(
    tool_execution=ToolExecutionConfig(
        pre_approval_tool_input_guardrails=True, max_function_tool_concurrency=1
    ),
    tool_not_found_behavior="return_error_to_model",
)
