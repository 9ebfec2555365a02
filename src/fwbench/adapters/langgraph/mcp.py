"""Tools from an MCP server."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.types import Interrupt

from fwbench.adapters.langgraph import compat
from fwbench.adapters.langgraph.awaited import Awaited
from fwbench.worker import Mechanism, Tool

_list_tools = compat.mcp_lister()


class Mcp(Awaited):
    mechanism = (
        "As `reference`, with the tools that `MCPAdapter` lists, run with `ainvoke`. They send no call id, "
        "so the service gets no idempotency key."
    )
    docs = (*Awaited.docs, "langchain.mcp.MCPAdapter")
    remote: Sequence[BaseTool] = ()

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {**super().lacks(), Mechanism.ARGUMENT_BOUNDS: "An MCP tool's schema is the server's."}

    def tools(self, specs: Sequence[Tool]) -> list[BaseTool]:
        return [each for each in self.remote if any(each.name == spec.name for spec in specs)]

    async def ainvoke(self, given: Any) -> Sequence[Interrupt]:
        self.remote = await _list_tools(self.rig.mcp_url)
        return await super().ainvoke(given)


ADAPTER = Mcp
