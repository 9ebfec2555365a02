"""`async def` tools."""

from collections.abc import Callable
from typing import Any

from strands import ToolContext

from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Tool


class AsyncTools(Reference):
    mechanism = "As `reference`, with `async def` tools."
    docs = (*Reference.docs, "strands.tools.decorator.tool")

    def body(self, tool: Tool) -> Callable[..., Any]:
        async def body(tool_context: ToolContext, **args: Any) -> str:
            key = tool_context.tool_use["toolUseId"]
            return self.enter_tool(tool, tool_context, args) or await self.rig.acall(tool.name, args, key)

        return body


ADAPTER = AsyncTools
