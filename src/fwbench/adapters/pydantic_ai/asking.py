"""Asking the approver from inside a run."""

import asyncio
from typing import Any

from pydantic_ai import DeferredToolRequests, DeferredToolResults, RunContext

from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.durable import Durable
from fwbench.adapters.pydantic_ai.reference import Reference, pending
from fwbench.worker import Decision

HANDLER = "pydantic_ai.capabilities.HandleDeferredToolCalls"


def approver(app: Reference) -> Any:
    """The capability that answers an agent's deferred calls."""

    def ask(ctx: RunContext, requests: DeferredToolRequests) -> DeferredToolResults:
        decisions = [Decision(call, app.rig.approve(call.tool, call.args)) for call in pending(requests)]
        return app.results({each.request.id: app.approval(each) for each in decisions})

    async def ask_in_thread(ctx: RunContext, requests: DeferredToolRequests) -> DeferredToolResults:
        return await asyncio.to_thread(ask, ctx, requests)

    def ask_once(ctx: RunContext, requests: DeferredToolRequests, token: str) -> DeferredToolResults:
        """An engine records the answer of a handler that takes a token. Any other is asked again on replay."""
        return ask(ctx, requests)

    in_workflow = ask_once if compat.RESUME_TOKEN else ask
    return compat.capability("HandleDeferredToolCalls")(
        in_workflow if isinstance(app, Durable) else ask_in_thread
    )
