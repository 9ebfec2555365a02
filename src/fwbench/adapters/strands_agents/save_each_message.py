"""Snapshots that are saved during a run, not only at its end."""

from collections.abc import Sequence
from typing import Any

from strands import Agent

from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.proof import prove
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.adapters.strands_agents.swarmless import Swarmless
from fwbench.worker.features import Occasion


class SaveEachMessage(Swarmless):
    mechanism = 'As `reference`, with `SnapshotSessionManager(save_latest_on="message")`.'
    docs = (*Reference.docs, "strands.session.SnapshotSessionManager")
    proof = Occasion.MODEL

    def session_manager(self, session_id: str) -> Any:
        return compat.session_manager(session_id, self.state, save_latest_on="message")

    def build(self, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        """By default there is no snapshot until the first invocation has ended."""
        agent = super().build(instructions, tools, **options)
        if self.saved():
            return agent
        return prove(agent, self.rig, "save-each-message", self.saved)

    def saved(self) -> bool:
        return any(self.state.rglob("snapshot_latest.json"))


ADAPTER = SaveEachMessage
