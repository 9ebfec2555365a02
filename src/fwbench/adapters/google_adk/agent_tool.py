"""Sub-agents wrapped in `AgentTool`, as `reference` has them before 2.0."""

from typing import Any

from google.adk.agents import LlmAgent
from google.adk.tools import agent_tool

from fwbench.adapters.google_adk.probe import Probe
from fwbench.adapters.google_adk.reference import MAIN, Reference
from fwbench.worker.features import Occasion


class AgentTool(Reference):
    mechanism = "The reference, with each sub-agent in an `AgentTool`, which runs it in a session of its own."
    docs = (*Reference.docs, "google.adk.tools.agent_tool.AgentTool")
    proof = Occasion.DELEGATION

    def delegate(self, **options: Any) -> Any:
        return agent_tool.AgentTool(LlmAgent(**options))

    def plugins(self) -> list[Any]:
        probe = Probe(
            self.rig, "agent-tool", agent=lambda each: each.name != MAIN and each.mode != "single_turn"
        )
        return [*super().plugins(), probe]


ADAPTER = AgentTool
