"""Tools from an MCP server over streamable HTTP."""

from collections.abc import Mapping, Sequence
from typing import Any

from google.adk.tools import BaseTool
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
        return {
            **super().lacks(),
            Mechanism.FATAL_ERRORS: "An MCP tool's error is a result, which goes to the model.",
        }

    def tools(self, tools: Sequence[Tool]) -> list[Any]:
        seconds = self.app.limits.tool_seconds
        reading = {} if seconds is None else {"sse_read_timeout": seconds}
        server = StreamableHTTPConnectionParams(url=self.rig.mcp_url, timeout=_CONNECTING, **reading)
        groups: dict[Any, list[Tool]] = {}
        for tool in tools:
            groups.setdefault(self.requires_confirmation(tool), []).append(tool)
        return [
            McpToolset(connection_params=server, tool_filter=self._filter(group), require_confirmation=gate)
            for gate, group in groups.items()
        ]

    def _filter(self, tools: Sequence[Tool]) -> Any:
        names = [tool.name for tool in tools]
        switchable = [tool.name for tool in tools if tool.switchable]

        def is_offered(tool: BaseTool, readonly_context: Any = None) -> bool:
            return tool.name in names and (tool.name not in switchable or self.rig.is_enabled(tool.name))

        return is_offered if switchable else names


ADAPTER = Mcp
