"""The app's validators as tool input guardrails."""

from collections.abc import Sequence
from typing import Any

from agents import ToolGuardrailFunctionOutput, ToolInputGuardrailData, tool_input_guardrail

from fwbench.adapters.openai_agents import compat
from fwbench.adapters.openai_agents.reference import Reference
from fwbench.adapters.openai_agents.tools import arguments
from fwbench.worker import Tool


class Validator(Reference):
    mechanism = (
        "A tool input guardrail runs the app's validator on a call's arguments, and answers `reject_content` "
        "when it refuses them."
    )
    docs = (*Reference.docs, "agents.tool_input_guardrail", "agents.ToolGuardrailFunctionOutput")

    @classmethod
    def absent(cls) -> str | None:
        if "mcp" in cls.features and not compat.HAS_MCP_GUARDRAILS:
            return "An MCP server takes no tool guardrails in this release."
        return super().absent()

    def guardrails(self, tools: Sequence[Tool]) -> dict[str, list[Any]]:
        checked = {each.name for each in tools if each.validator}

        @tool_input_guardrail
        def check(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
            name = data.context.tool_name
            if name not in checked or self.rig.validate(name, arguments(data.context)):
                return ToolGuardrailFunctionOutput.allow()
            return ToolGuardrailFunctionOutput.reject_content("The validator refused these arguments.")

        guardrails = super().guardrails(tools)
        if checked:
            guardrails.setdefault("tool_input_guardrails", []).append(check)
        return guardrails


ADAPTER = Validator
