"""Tools declared with the quick start's decorator."""

from collections.abc import Mapping
from typing import Any

from strands import ToolContext

from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Tool


class Decorated(Reference):
    mechanism = "As `reference`, whose tools are already declared with `@tool`."
    docs = (*Reference.docs, "strands.tools.decorator.tool")

    def enter_tool(self, tool: Tool, context: ToolContext, args: Mapping[str, Any]) -> str | None:
        self.rig.in_force("decorated")
        return super().enter_tool(tool, context, args)


ADAPTER = Decorated
