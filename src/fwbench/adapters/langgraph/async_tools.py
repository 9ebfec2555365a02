"""`async def` tools."""

from collections.abc import Callable
from typing import Any

from fwbench.adapters.langgraph.awaited import Awaited
from fwbench.worker import Tool


class AsyncTools(Awaited):
    mechanism = (
        "As `reference`, with `async def` tools, `ainvoke` and `AsyncSqliteSaver`. "
        "A run is cancelled by cancelling its asyncio task."
    )
    docs = (*Awaited.docs, "langgraph.pregel.Pregel.ainvoke")

    def body(self, spec: Tool) -> Callable[..., Any]:
        async def body(tool_call_id: str, **args: Any) -> str:
            if isinstance(entered := self.enter_tool(spec, args), str):
                return entered
            return await self.rig.acall(spec.name, entered, tool_call_id)

        return body


ADAPTER = AsyncTools
