"""From deferred calls to the approver, and back."""

import asyncio
from collections.abc import Mapping
from typing import Any

from pydantic_ai import DeferredToolRequests, DeferredToolResults, RunContext, ToolApproved

from fwbench.adapters.pydantic_ai import compat
from fwbench.worker import Adapter, Decision, Pending

HANDLER = "pydantic_ai.capabilities.HandleDeferredToolCalls"


class Asking(Adapter):
    def approval(self, decision: Decision) -> Any:
        """The slot takes True and False as they are."""
        if decision.edited is not None:
            return ToolApproved(override_args=dict(decision.edited))
        return decision.answer

    def results(self, approvals: Mapping[str, Any]) -> DeferredToolResults:
        return DeferredToolResults(approvals=dict(approvals))

    def approver(self) -> Any:
        """The capability that answers an agent's deferred calls from inside its run."""

        async def handle(ctx: RunContext, requests: DeferredToolRequests) -> DeferredToolResults:
            return await asyncio.to_thread(self.ask, ctx, requests)

        return compat.capability("HandleDeferredToolCalls")(handle)

    def ask(self, ctx: RunContext, requests: DeferredToolRequests) -> DeferredToolResults:
        decisions = {call.id: self.rig.decide(call.tool, call.args) for call in pending(requests)}
        return self.results({call: self.approval(each) for call, each in decisions.items()})


def pending(output: object) -> list[Pending]:
    if not isinstance(output, DeferredToolRequests):
        return []
    return [compat.shown(output, call) for call in output.approvals]
