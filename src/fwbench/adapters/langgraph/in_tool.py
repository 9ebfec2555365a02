"""The gate inside the tool."""

from collections.abc import Mapping, Sequence
from typing import Any

from langgraph.types import interrupt

from fwbench.adapters.langgraph.reference import Reference
from fwbench.worker import Mechanism, Tool
from fwbench.worker.features import Occasion


class InTool(Reference):
    mechanism = "As `reference`, with no review node: a gated tool calls `interrupt()` in its first line."
    proof = Occasion.APPROVAL

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        gate = "the gate is a line of its tool, which reads the answer; storing and resuming the pause are LangGraph's"
        return {**super().app_code(), Mechanism.APPROVAL: gate}

    def reviewed(self, specs: Sequence[Tool]) -> list[str]:
        return []

    def enter_tool(self, spec: Tool, args: Mapping[str, Any]) -> str | None:
        if spec.approval:
            self.rig.in_force("in-tool")
            response = interrupt(
                {"question": "Run this call?", "tool_call": {"name": spec.name, "args": args}}
            )
            if response.get("action") != "approve":
                return "The reviewer rejected this call."
        return super().enter_tool(spec, args)


ADAPTER = InTool
