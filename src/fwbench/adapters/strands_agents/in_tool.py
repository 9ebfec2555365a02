"""The gate inside the tool, after its arguments have been validated."""

from collections.abc import Mapping, Sequence
from typing import Any

from strands import ToolContext

from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Tool
from fwbench.worker.features import Occasion


class InTool(Reference):
    mechanism = "As `reference`, but a gated tool calls `tool_context.interrupt` with its own arguments."
    docs = ("https://strandsagents.com/docs/user-guide/sdk/interrupts/", "strands.types.tools.ToolContext")
    proof = Occasion.APPROVAL

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            **super().app_code(),
            Mechanism.APPROVAL: "its tool interrupts, and returns on any answer but `y`",
        }

    def gate(self, gated: Sequence[str]) -> dict[str, Any]:
        return {}

    def enter_tool(self, tool: Tool, context: ToolContext, args: Mapping[str, Any]) -> str | None:
        if tool.approval:
            self.rig.in_force("in-tool")
            if context.interrupt("approval", reason={"name": tool.name, "input": dict(args)}) != "y":
                return "The approver denied the call."
        return super().enter_tool(tool, context, args)


ADAPTER = InTool
