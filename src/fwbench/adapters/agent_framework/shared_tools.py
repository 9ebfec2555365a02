"""Sub-agents get the supervisor's own guarded tools."""

from collections.abc import Sequence
from typing import Any

from agent_framework import Agent, Content, ToolApprovalMiddleware

from fwbench.adapters.agent_framework.reference import MAIN, Reference
from fwbench.worker import Tool
from fwbench.worker.features import Occasion


class SharedTools(Reference):
    mechanism = (
        "The reference, but a sub-agent's tools have the main agent's gate and bounds. `as_tool()` passes no "
        "request for approval up, so a rule in the sub-agent's `ToolApprovalMiddleware` asks the approver."
    )
    docs = (*Reference.docs, "agent_framework.ToolApprovalMiddleware")
    proof = Occasion.DELEGATION

    def tools(self, declared: Sequence[Tool], main: bool) -> list[Any]:
        return super().tools(declared, main=True)

    def gate(self, main: bool) -> list[Any]:
        if main or "inline-approval" in self.features:
            return super().gate(main=True)
        return [ToolApprovalMiddleware(auto_approval_rules=[self._ask])]

    def _ask(self, call: Content) -> bool:
        return self.rig.approve(call.name, call.parse_arguments() or {}) is True

    def agent(self, **how: Any) -> Agent:
        agent = super().agent(**how)
        if how["name"] != MAIN and self._is_guarded(agent):
            self.rig.in_force("shared-tools")
        return agent

    def _is_guarded(self, agent: Agent) -> bool:
        """Read back from the sub-agent: it asks about exactly the tools that the main agent asks about."""
        remote = [each for server in agent.mcp_tools for each in server.functions]
        return all(
            (each.approval_mode == "always_require") == self.needs_approval(declared, main=True)
            for each in [*agent.default_options["tools"], *remote]
            if (declared := self.app.tool(each.name))
        )


ADAPTER = SharedTools
