"""`async def` tools."""

from collections.abc import Callable
from typing import Any

from fwbench.adapters.crewai import call_ids
from fwbench.adapters.crewai.reference import Reference
from fwbench.worker import Tool


class AsyncTools(Reference):
    mechanism = "As `reference`, with `async def` tools. A Flow's step awaits them with `arun`."
    docs = (*Reference.docs, "crewai.tools.tool", "crewai.tools.BaseTool.arun")

    def body(self, tool: Tool) -> Callable[..., Any]:
        async def body(**args: Any) -> str:
            return await self.rig.acall(tool.name, args, call_ids.key(tool.name))

        return body


ADAPTER = AsyncTools
