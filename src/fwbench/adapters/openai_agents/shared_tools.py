"""Sub-agents get the supervisor's own tool objects, with their gates and bounds."""

from collections.abc import Sequence
from typing import Any

from agents import Agent

from fwbench.adapters.openai_agents.reference import MAIN, Options, Reference
from fwbench.worker import Tool
from fwbench.worker.features import Occasion


class SharedTools(Reference):
    mechanism = (
        "A sub-agent is given the supervisor's own tools. An approval that it needs interrupts the outer run."
    )
    proof = Occasion.DELEGATION

    def equipment(self, tools: Sequence[Tool], *, main: bool) -> Options:
        return super().equipment(tools, main=True)

    def build(self, **options: Any) -> Agent:
        agent = super().build(**options)
        guarded = super().equipment(self.app.tools, main=True)
        supervisors = {id(each) for each in (*guarded["tools"], *guarded.get("mcp_servers", ()))}
        if agent.name != MAIN and {id(each) for each in (*agent.tools, *agent.mcp_servers)} <= supervisors:
            self.rig.in_force("shared-tools")
        return agent


ADAPTER = SharedTools
