"""Sub-agents: one is run by a tool, or takes over through an output function."""

from dataclasses import replace
from typing import Any

import pydantic_ai
from pydantic_ai import Agent, RunContext, ToolOutput

from fwbench.adapters.pydantic_ai.asking import Asking
from fwbench.adapters.pydantic_ai.building import Building
from fwbench.worker import SubAgent, Tool


class Team(Asking, Building):
    def delegation(self, sub: SubAgent, **options: Any) -> pydantic_ai.Tool:
        agent = self.sub_agent(sub)

        async def delegate(ctx: RunContext, request: str) -> str:
            return str((await agent.run(request, **self.inherited(ctx))).output)

        return self.declare(delegate, name=sub.name, description=sub.description, **options)

    def handoff(self, sub: SubAgent) -> ToolOutput:
        agent = self.sub_agent(sub)

        async def hand_off(ctx: RunContext, request: str) -> str:
            earlier = ctx.messages[:-1]  # the last message is the call of this function
            return str((await agent.run(request, message_history=earlier, **self.inherited(ctx))).output)

        return ToolOutput(hand_off, name=f"hand_off_to_{sub.name}", description=sub.description)

    def inherited(self, ctx: RunContext) -> dict[str, Any]:
        """What a sub-agent's run is given of its caller's."""
        return {"deps": ctx.deps, "usage": ctx.usage}

    def sub_agent(self, sub: SubAgent, *capabilities: Any) -> Agent:
        tools = [self.declared_by(sub, each) for each in sub.tools]
        if any(each.approval for each in tools):  # its run cannot pause the caller's
            capabilities = (self.approver(), *capabilities)
        options = {"toolsets": self.toolsets(tools), "capabilities": capabilities}
        return self.agent(sub.name, sub.instructions, self.tools(tools), **options)

    def declared_by(self, sub: SubAgent, tool: Tool) -> Tool:
        """The tool with the sub-agent's own gate, and none of the main agent's gates and bounds."""
        return replace(tool, approval=tool.name in sub.gated, approval_above={}, at_most={})
