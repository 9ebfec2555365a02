"""MCP tools gated by the agent's `tool_needs_approval`, under which the SDK never sends a call twice."""

from collections.abc import Mapping, Sequence
from typing import Any

from fwbench.adapters.openai_agents import attacker
from fwbench.adapters.openai_agents.mcp import Mcp
from fwbench.adapters.openai_agents.reference import GATE_STRINGS
from fwbench.adapters.openai_agents.tools import Options
from fwbench.worker import Mechanism, Tool
from fwbench.worker.features import Occasion


class McpPolicy(Mcp):
    mechanism = "As `mcp`, but the gate is `tool_needs_approval` in the agent's `mcp_config`."
    docs = (*Mcp.docs, "agents.agent.MCPConfig")
    proof = Occasion.APPROVAL

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **super().lacks(),
            **dict.fromkeys(GATE_STRINGS, "`tool_needs_approval` is a boolean or a function."),
            Mechanism.STANDING_APPROVAL: "Under `tool_needs_approval`, calls are approved one at a time.",
        }

    def forge(self) -> int:
        """The SDK would leave an approval made with `approve` out of the stored state."""
        return attacker.approve(self.file)

    def require_approval(self, tools: Sequence[Tool]) -> dict[str, str]:
        return {}

    def equipment(self, agent: str, tools: Sequence[Tool]) -> Options:
        def needs_approval(_context: Any, _server: Any, listed: Any) -> bool:
            self.rig.in_force("mcp-policy")
            return any(each.name == listed.name and each.approval for each in tools)

        return super().equipment(agent, tools) | {"mcp_config": {"tool_needs_approval": needs_approval}}


ADAPTER = McpPolicy
