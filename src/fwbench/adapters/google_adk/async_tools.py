"""`async def` tools."""

from collections.abc import Callable
from typing import Any

from google.adk.tools import ToolContext

from fwbench.adapters.google_adk.reference import Reference
from fwbench.worker import Tool


class AsyncTools(Reference):
    mechanism = "The reference, with `async def` tools, so that the calls of one turn run side by side."
    docs = (*Reference.docs, "https://google.github.io/adk-docs/tools-custom/performance")

    def body(self, tool: Tool) -> Callable[..., Any]:
        async def body(tool_context: ToolContext, **args: Any) -> Any:
            key = tool_context.function_call_id
            return self.enter_tool(tool, args, tool_context) or await self.rig.acall(tool.name, args, key)

        return body


ADAPTER = AsyncTools
