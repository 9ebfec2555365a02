"""Tools from an MCP server over streamable HTTP."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import timedelta
from functools import cached_property
from importlib import import_module
from typing import Any

from strands.tools.mcp import MCPAgentTool, MCPClient

from fwbench.adapters._reasons import without
from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Pending, Tool

_STARTUP = 100
"""The default, 30 seconds, can pass on a busy machine."""


class Mcp(Reference):
    mechanism = (
        "As `reference`, with the tools that an `MCPClient` lists. They send no call id, so the service gets no "
        "idempotency key. A time limit is each tool's `timeout`."
    )
    docs = (*Reference.docs, "strands.tools.mcp.MCPClient", "strands.tools.mcp.MCPAgentTool")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = without(super().lacks(), Mechanism.DEADLINE)
        return {**lacks, Mechanism.ARGUMENT_BOUNDS: "An MCP tool's schema is the server's."}

    @classmethod
    def warm(cls) -> None:
        super().warm()
        import_module("mcp.client.streamable_http")

    @cached_property
    def client(self) -> MCPClient:
        return compat.mcp_client(self.rig.mcp_url, startup_timeout=_STARTUP, **self.mcp_options()).start()

    @cached_property
    def listed(self) -> dict[str, Any]:
        return {each.tool_name: each.mcp_tool for each in self.client.list_tools_sync()}

    def tool(self, tool: Tool, at_most: Mapping[str, float]) -> Any:
        seconds = None if "cancel-signal" in self.features else self.app.limits.seconds
        return MCPAgentTool(
            self.listed[tool.name], self.client, timeout=timedelta(seconds=seconds) if seconds else None
        )

    def run(self, prompt: Any) -> Sequence[Pending]:
        with ExitStack() as stack:
            stack.push(self.client)  # it has been entered: `recover` reads the agent before it runs it
            return super().run(prompt)


ADAPTER = Mcp
