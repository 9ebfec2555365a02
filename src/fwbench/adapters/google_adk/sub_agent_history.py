"""The reference, with single-turn sub-agents that are shown their history."""

from typing import Any

from google.adk.agents import LlmAgent

from fwbench.adapters.google_adk import compat
from fwbench.adapters.google_adk.probe import Probe
from fwbench.adapters.google_adk.reference import MAIN, Reference
from fwbench.worker.features import Occasion


class SubAgentHistory(Reference):
    mechanism = (
        'The reference, with `include_contents="default"` on every single-turn sub-agent, so that its model '
        "sees the calls that it made before a crash."
    )
    docs = (*Reference.docs, "google.adk.agents.LlmAgent.include_contents")
    proof = Occasion.DELEGATION

    @classmethod
    def absent(cls) -> str | None:
        return super().absent() if compat.HAS_MODES else "This version has no single-turn sub-agents."

    def sub_agent_options(self) -> dict[str, Any]:
        return {**super().sub_agent_options(), "include_contents": "default"}

    def plugins(self) -> list[Any]:
        return [*super().plugins(), Probe(self.rig, "sub-agent-history", agent=_is_shown_history)]


def _is_shown_history(agent: LlmAgent) -> bool:
    """ADK sets `"none"` on a single-turn agent that it is about to run, unless the app chose."""
    return bool(agent.name != MAIN and agent.include_contents == "default")


ADAPTER = SubAgentHistory
