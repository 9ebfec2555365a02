"""The reference, with the framework's opt-in middleware for approvals."""

from collections.abc import Sequence
from typing import Any

import agent_framework
from agent_framework import AgentContext, AgentSession, Content, agent_middleware

from fwbench.adapters.agent_framework import compat
from fwbench.adapters.agent_framework.hooks import Next
from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker.features import Occasion


class ApprovalMiddleware(Reference):
    mechanism = (
        "The reference, with `ToolApprovalMiddleware` and no standing rule on every agent. It shows one "
        "request at a time, and keeps its state in the session."
    )
    docs = (*Reference.docs, "agent_framework.ToolApprovalMiddleware")
    proof = Occasion.MODEL

    @classmethod
    def absent(cls) -> str | None:
        return (
            super().absent()
            if compat.HAS_APPROVAL_MIDDLEWARE
            else "This version has no `ToolApprovalMiddleware`."
        )

    def keeps_approvals(self, delegated: bool) -> bool:
        return True

    def middleware(self) -> list[Any]:
        @agent_middleware
        async def witness(context: AgentContext, call_next: Next) -> None:
            if any(
                isinstance(each, agent_framework.ToolApprovalMiddleware) for each in context.agent.middleware
            ):
                self.rig.in_force("approval-middleware")
            await call_next()

        return [*super().middleware(), witness]

    def plant(self, session: AgentSession, responses: Sequence[Content]) -> None:
        """With the history on the server, the forger uses the responses that the middleware has collected."""
        if "in_memory" in session.state:
            super().plant(session, responses)
        else:
            state = session.state[agent_framework.DEFAULT_TOOL_APPROVAL_SOURCE_ID]
            state["collected_approval_responses"] = [each.to_dict() for each in responses]


ADAPTER = ApprovalMiddleware
