"""Tools from an MCP server."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from crewai.mcp import MCPServerHTTP
from crewai.mcp.filters import create_static_tool_filter

from fwbench.adapters.crewai import compat
from fwbench.adapters.crewai.reference import Reference
from fwbench.worker import Mechanism, SubAgent, Tool


class Mcp(Reference):
    mechanism = (
        "As `reference`, with `mcps=[MCPServerHTTP(…)]` on each agent. "
        "The hook names each tool as CrewAI does, with the server's prefix."
    )
    docs = (*Reference.docs, "crewai.mcp.MCPServerHTTP")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **super().lacks(),
            Mechanism.ARGUMENT_BOUNDS: "An MCP tool's schema is the server's.",
            Mechanism.TOOL_CALL_LIMIT: "`MCPServerHTTP` has no `max_usage_count` for its tools.",
        }

    @classmethod
    def warm(cls) -> None:
        import_module("mcp.client.streamable_http")
        import_module("crewai.tools.mcp_native_tool")
        super().warm()

    def server_with(self, tools: Sequence[Tool]) -> MCPServerHTTP:
        allowed = create_static_tool_filter(
            allowed_tool_names=[compat.called_as(each.name) for each in tools]
        )
        return MCPServerHTTP(url=self.rig.mcp_url, tool_filter=allowed)

    def toolset(self, agent: SubAgent | None) -> dict[str, Any]:
        tools = (agent or self.app).tools
        return {"mcps": [self.server_with(tools)]} if tools else {}

    def hook_name(self, tool: Tool) -> str:
        """The prefix comes from the server's URL, which differs in each case, so the name is looked up."""
        agent = self.agent(role="Lister", goal="List a tool.", backstory="It runs no task.")
        (listed,) = agent.get_mcp_tools([self.server_with([tool])])
        return compat.called_as(listed.name)


ADAPTER = Mcp
