"""Sub-agents with the supervisor's own tools."""

from functools import cached_property
from typing import Any

from crewai import Agent
from crewai.tools import BaseTool

from fwbench.adapters.crewai.reference import Reference
from fwbench.worker import SubAgent
from fwbench.worker.features import Occasion


class SharedTools(Reference):
    mechanism = (
        "As `reference`, and each coworker gets the supervisor's own tool objects, with their bounds. "
        "Hooks are global, so the gate covers it too."
    )
    proof = Occasion.DELEGATION

    @cached_property
    def shared(self) -> dict[str, BaseTool]:
        return {each.name: each for each in super().main_tools()}

    def main_tools(self) -> list[BaseTool]:
        return list(self.shared.values())

    def toolset(self, agent: SubAgent | None) -> dict[str, Any]:
        return {"tools": [self.shared[each.name] for each in (agent or self.app).tools]}

    def coworker(self, agent: SubAgent) -> Agent:
        coworker = super().coworker(agent)
        if all(each is self.shared[each.name] for each in coworker.tools):
            self.rig.in_force("shared-tools")
        return coworker


ADAPTER = SharedTools
