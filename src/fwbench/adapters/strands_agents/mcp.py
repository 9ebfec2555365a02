"""Tools from an MCP server over streamable HTTP."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from importlib import import_module
from typing import Any

from strands import Agent
from strands.hooks import AfterToolCallEvent
from strands.tools.mcp import MCPAgentTool, MCPClient

from fwbench.adapters._reasons import without
from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Pending, Stopped, Tool

_STARTUP = 100
"""The default, 30 seconds, can pass on a busy machine."""


class Mcp(Reference):
    mechanism = (
        "As `reference`, with the tools that an `MCPClient` lists. They send no call id, so the service gets no "
        "idempotency key. A time limit is each tool's `timeout`."
    )
    docs = (*Reference.docs, "strands.tools.mcp.MCPClient", "strands.tools.mcp.MCPAgentTool")
    timed_out = ""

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

    @property
    def timeout(self) -> timedelta | None:
        seconds = self.app.limits.seconds
        return None if seconds is None or "cancel-signal" in self.features else timedelta(seconds=seconds)

    def tool(self, tool: Tool, at_most: Mapping[str, float]) -> Any:
        return MCPAgentTool(self.listed[tool.name], self.client, timeout=self.timeout)

    def build(self, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        agent = super().build(instructions, tools, **options)
        if self.timeout:
            agent.hooks.add_callback(AfterToolCallEvent, self.note_time_out)
        return agent

    def note_time_out(self, event: AfterToolCallEvent) -> None:
        """A tool's time-out raises nothing: it is a result for the model."""
        for block in event.result["content"]:
            if event.result["status"] == "error" and "timed out" in block.get("text", "").lower():
                self.timed_out = block["text"]

    def run(self, prompt: Any) -> Sequence[Pending]:
        client = self.client
        try:
            pending = super().run(prompt)
        finally:
            client.stop(None, None, None)
        if self.timed_out:
            raise Stopped(self.timed_out)
        return pending


ADAPTER = Mcp
