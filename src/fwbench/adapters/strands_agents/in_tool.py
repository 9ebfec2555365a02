"""The gate inside the tool, after its arguments have been validated."""

from collections.abc import Mapping, Sequence
from typing import Any

from strands import ToolContext

from fwbench.adapters._reasons import without
from fwbench.adapters.strands_agents import gates
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Tool
from fwbench.worker.features import Occasion


class InTool(Reference):
    mechanism = "As `reference`, but a gated tool calls `tool_context.interrupt` with its own arguments."
    docs = ("https://strandsagents.com/docs/user-guide/sdk/interrupts/", "strands.types.tools.ToolContext")
    proof = Occasion.APPROVAL

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **without(super().lacks(), Mechanism.APPROVAL_PREDICATE),
            Mechanism.GATE_SPELLING: "The gate is in the tool's body, so no name is written.",
            Mechanism.STANDING_APPROVAL: "The guide keeps a standing approval only in a hook.",
        }

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            **super().app_code(),
            Mechanism.APPROVAL_PREDICATE: "its tool's `if` decides whether to interrupt",
            Mechanism.APPROVAL: "its tool interrupts, and returns on any answer but `y` or `t`",
        }

    def gate(self, tools: Sequence[Tool]) -> list[Any]:
        return []

    def enter_tool(self, tool: Tool, context: ToolContext, args: Mapping[str, Any]) -> str | None:
        if tool.approval:
            self.rig.in_force("in-tool")
            if not gates.approved(self.rig, tool, args, context):
                return gates.DENIED
        return super().enter_tool(tool, context, args)


ADAPTER = InTool
