"""Sub-agents that keep their own conversation in a session."""

from typing import Any

from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.proof import prove
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.adapters.strands_agents.swarmless import Swarmless
from fwbench.worker import SubAgent
from fwbench.worker.features import Occasion


class SubSessions(Swarmless):
    mechanism = (
        "As `reference`, and each sub-agent has a session manager and `as_tool(preserve_context=True)`."
    )
    docs = (*Reference.docs, "strands.Agent.as_tool")
    proof = Occasion.DELEGATION

    def delegation(self, sub: SubAgent) -> Any:
        session_id = f"{self.run_id}-{sub.name}"
        agent = self.sub_agent(sub, session_manager=self.session_manager(session_id))
        prove(agent, self.rig, "sub-sessions", lambda: compat.session_id(agent) == session_id)
        return self.as_tool(agent, sub, preserve_context=True)


ADAPTER = SubSessions
