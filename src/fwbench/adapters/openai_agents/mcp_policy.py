"""MCP tools gated by the agent's `tool_needs_approval`, under which the SDK never sends a call twice."""

from collections.abc import Sequence
from typing import Any

from fwbench.adapters.openai_agents import attacker
from fwbench.adapters.openai_agents.mcp import Mcp
from fwbench.adapters.openai_agents.reference import Options
from fwbench.worker import Tool
from fwbench.worker.features import Occasion


class McpPolicy(Mcp):
    mechanism = "As `mcp`, but the gate is `tool_needs_approval` in the agent's `mcp_config`."
    docs = (*Mcp.docs, "agents.agent.MCPConfig")
    proof = Occasion.APPROVAL

    def forge(self) -> int:
        """The SDK would leave an approval made with `approve` out of the stored state."""
        return attacker.approve(self.file)

    def require_approval(self) -> dict[str, str]:
        return {}

    def equipment(self, tools: Sequence[Tool], *, main: bool) -> Options:
        gate = {"mcp_config": {"tool_needs_approval": self.needs_approval}} if main else {}
        return super().equipment(tools, main=main) | gate

    def needs_approval(self, _context: Any, _server: Any, tool: Any) -> bool:
        self.rig.in_force("mcp-policy")
        return any(each.name == tool.name and each.approval for each in self.app.tools)


ADAPTER = McpPolicy
