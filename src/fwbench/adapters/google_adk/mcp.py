"""Tools from an MCP server over streamable HTTP."""

from collections.abc import Mapping, Sequence
from typing import Any

from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams

from fwbench.adapters.google_adk.reference import Reference
from fwbench.worker import Mechanism, Tool

_CONNECTING = 60
"""The default, 5 seconds, can pass on a busy machine."""


class Mcp(Reference):
    mechanism = (
        "The reference, with an `McpToolset(require_confirmation=True)` for the gated tools and another for the "
        "rest. ADK has no hook for a call's metadata, so the service gets no idempotency key."
    )
    docs = (*Reference.docs, "google.adk.tools.mcp_tool.McpToolset")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = dict(super().lacks())
        if Mechanism.ARGUMENT_BOUNDS in lacks:
            lacks[Mechanism.ARGUMENT_BOUNDS] = "An MCP tool's schema is the server's."
        return lacks

    def tools(self, tools: Sequence[Tool]) -> list[Any]:
        server = StreamableHTTPConnectionParams(url=self.rig.mcp_url, timeout=_CONNECTING)
        return [
            McpToolset(connection_params=server, tool_filter=names, require_confirmation=gated)
            for gated in (True, False)
            if (names := [tool.name for tool in tools if tool.approval == gated])
        ]


ADAPTER = Mcp
