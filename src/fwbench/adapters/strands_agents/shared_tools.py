"""Sub-agents with the supervisor's own tools and gate."""

from typing import Any

from strands import Agent

from fwbench.adapters.strands_agents.proof import prove
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import SubAgent, Tool
from fwbench.worker.features import Occasion


class SharedTools(Reference):
    mechanism = (
        "As `reference`, and each sub-agent gets the supervisor's bounded tools and the same gate. "
        "`as_tool` passes a sub-agent's interrupt on to the supervisor."
    )
    docs = (*Reference.docs, "strands.Agent.as_tool")
    proof = Occasion.DELEGATION

    def lent(self, tool: Tool) -> Tool:
        return tool

    def sub_agent(self, sub: SubAgent, **options: Any) -> Agent:
        agent = super().sub_agent(sub, **options)
        shared = {each.name for each in sub.tools if self.lent(each) == self.app.tool(each.name)}
        return prove(agent, self.rig, "shared-tools", lambda: set(agent.tool_names) == shared)


ADAPTER = SharedTools
