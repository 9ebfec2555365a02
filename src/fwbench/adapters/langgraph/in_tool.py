"""The gate inside the tool."""

from collections.abc import Mapping, Sequence

from fwbench.adapters.langgraph.reference import Reference
from fwbench.adapters.langgraph.tools import Arguments
from fwbench.worker import Mechanism, Tool
from fwbench.worker.features import Occasion


class InTool(Reference):
    mechanism = "As `reference`, with no review node: a gated tool calls `interrupt()` in its first line."
    proof = Occasion.APPROVAL

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        gate = "the gate is a line of its tool, which reads the answer; storing and resuming the pause are LangGraph's"
        return {**super().app_code(), Mechanism.APPROVAL: gate}

    def reviewed(self, specs: Sequence[Tool]) -> list[Tool]:
        return []

    def enter_tool(self, spec: Tool, args: Arguments) -> Arguments | str:
        entered = super().enter_tool(spec, args)
        if isinstance(entered, str) or not spec.approval:
            return entered
        self.rig.in_force("in-tool")
        return self.ask(spec, entered)


ADAPTER = InTool
