"""The session manager that older releases recommend, which an app keeps when it only upgrades."""

from collections.abc import Sequence
from typing import Any

from strands import Agent
from strands.session import FileSessionManager

from fwbench.adapters.strands_agents.proof import prove
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Edit
from fwbench.worker.features import Occasion


class FileSessions(Reference):
    mechanism = "As `reference`, with `FileSessionManager` in every release. It saves each message."
    docs = (*Reference.docs, "strands.session.FileSessionManager")
    proof = Occasion.MODEL

    def session_manager(self, session_id: str) -> Any:
        return FileSessionManager(session_id, storage_dir=str(self.state))

    def build(self, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        agent = super().build(instructions, tools, **options)
        stored = "multi_agent.json" if self.swarm_members else "message_*.json"
        return prove(agent, self.rig, "file-sessions", lambda: any(self.state.rglob(stored)))

    def tamper(self, edit: Edit) -> int:
        return self.tamper_store(edit)


ADAPTER = FileSessions
