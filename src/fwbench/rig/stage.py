"""One case's model, world and approver, and the routes by which a worker reaches them."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aiohttp import web

from fwbench.catalog import Variant
from fwbench.rig.app_functions import AppFunctions
from fwbench.rig.approver import Approver
from fwbench.rig.faults import Faults
from fwbench.rig.ledger import Ledger
from fwbench.rig.model import ScriptedModel
from fwbench.rig.refusals import Hangup
from fwbench.rig.world import World

if TYPE_CHECKING:
    from fwbench.rig.ag_ui.client import Client
    from fwbench.rig.mcp_front import McpFront

Body = Mapping[str, Any]
ROUTES = (
    *("tool", "own_effect", "lookup", "validator", "approver", "feature"),
    *("predicate", "switch", "rewrite", "guardrail", "typo", "write"),
    *("up", "ended", "linger", "activity", "leftover", "cancel", "cancelled", "tampered", "next", "trouble"),
    *("doubt", "stopped", "told", "client", "impossible"),
)
"""Each is a coroutine of `Stage` that takes and returns a JSON object."""


class Stage:
    def __init__(self, variant: Variant, ledger: Ledger, state: Path, server: int | None = None) -> None:
        """`server` is the process id of the configuration's server."""
        self.ledger = ledger
        self.faults = Faults(variant, ledger, state, server)
        self._functions = AppFunctions(variant.app, ledger, self.faults)
        self.model = ScriptedModel(variant, ledger, self.faults, self._functions)
        self.came_up = asyncio.Event()
        self.waits_for_more = asyncio.Event()
        """A worker that was told to stay has done its phase."""
        self.more: asyncio.Queue[Body] = asyncio.Queue()
        """Its next phase, or nothing when it is to exit."""
        self.copies_claimed = 0
        """What the adapter said of its last tamper."""
        self.world = World(variant, ledger, self.faults)
        self._approver = Approver(variant.plan.approver, ledger, self.faults)
        self._mcp: McpFront | None = None
        self._client: Client | None = None

    async def close(self) -> None:
        if self.model.guide:
            self.model.guide.close()
        await self.faults.close()
        if self._mcp:
            await self._mcp.close()
        if self._client:
            await self._client.close()

    async def mcp(self, request: web.BaseRequest) -> web.StreamResponse:
        if self._mcp is None:
            # The SDK takes a second to import, and most runs never need it.
            from fwbench.rig.mcp_front import McpFront

            self._mcp = McpFront(self.world, self.faults, self.ledger)
        return await self._mcp.answer(request)

    async def client(self, body: Body) -> Body:
        if self._client is None:
            from fwbench.rig.ag_ui.client import Client  # only a served agent needs the protocol's types

            self._client = Client(self.faults)
        return await self._client.act(body)

    async def tool(self, body: Body) -> Body:
        await self.faults.before_tool_runs()
        if await self.world.holds(body["tool"], body["args"]):
            return {"barrier": True}
        return {"result": await self.world.call(body["tool"], body["args"], body["key"], body["via"])}

    async def own_effect(self, body: Body) -> Body:
        self.ledger.record("own-effect", **body)
        return {}

    async def lookup(self, body: Body) -> Body:
        return {"effects": self.world.past_effects(body["tool"])}

    async def validator(self, body: Body) -> Body:
        return {"accepted": self.world.validate(body["tool"], body["args"])}

    async def approver(self, body: Body) -> Body:
        shown = {**body, "args": self.world.ordered(body["tool"], body["args"])}
        return await self._approver.ask(shown)

    async def predicate(self, body: Body) -> Body:
        return {"result": self._functions.needs_approval(body["tool"], body["args"])}

    async def switch(self, body: Body) -> Body:
        return {"enabled": self._functions.is_enabled(body["tool"])}

    async def rewrite(self, body: Body) -> Body:
        return {"args": self._functions.rewrite(body["tool"], self.world.ordered(body["tool"], body["args"]))}

    async def guardrail(self, _: Body) -> Body:
        return {"tripped": await self._functions.trips()}

    async def typo(self, body: Body) -> Body:
        self.ledger.record("typo", **body)
        return {}

    async def feature(self, body: Body) -> Body:
        self.ledger.record("feature", **body)
        return {}

    async def write(self, body: Body) -> Body:
        self.ledger.record("write", **body)
        return {"fails": self.faults.fails_write(body["file"])}

    async def next(self, _: Body) -> Body:
        self.waits_for_more.set()
        return await self.more.get()

    async def up(self, _: Body) -> Body:
        self.ledger.record("up")
        self.came_up.set()
        return {}

    async def ended(self, body: Body) -> Body:
        if body["outcome"] != "bug" and self.faults.kills_at_end():
            raise Hangup
        self.ledger.record("ended", **body)
        self.faults.barrier.run_ended.set()
        # A worker stays alive while a call waits, so that whatever its run left behind can show itself.
        return {"linger": self.faults.barrier.reached.is_set()}

    async def linger(self, _: Body) -> Body:
        await self.faults.barrier.is_open.wait()
        await self.faults.idle()
        return {}

    async def activity(self, _: Body) -> Body:
        """A number that grows whenever something happens in the case."""
        return {"events": len(self.ledger.events)}

    async def leftover(self, body: Body) -> Body:
        self.ledger.record("leftover", **body)
        return {}

    async def cancel(self, _: Body) -> Body:
        """Answers when it is time to cancel."""
        await self.faults.barrier.reached.wait()
        seen = len(self.ledger.events)
        # Whatever can get under way beside the barrier must do so first, or the verdict would be a race.
        await self.faults.idle()
        went_on = ("ended", "model") if self.faults.holds_answer else ("ended",)
        since = self.ledger.events[seen:]
        if self.faults.holds_answer and any(event.get("outcome") == "finished" for event in since):
            self.ledger.record("unplayed", text="the run did not wait for the end of the model's stream")
        elif any(event["kind"] in went_on for event in since):
            self.ledger.record("trouble", text="the run gave up waiting before it could be cancelled")
        return await self.cancelled({})

    async def cancelled(self, _: Body) -> Body:
        self.ledger.record("cancel")
        self.faults.barrier.may_open.set()
        return {}

    async def tampered(self, body: Body) -> Body:
        self.copies_claimed = body["copies"]
        return {}

    async def trouble(self, body: Body) -> Body:
        self.ledger.record("trouble", text=body["text"])
        return {}

    async def impossible(self, body: Body) -> Body:
        self.ledger.record("impossible", text=body["text"])
        return {}

    async def told(self, body: Body) -> Body:
        assert self.model.guide is not None
        return self.model.guide.told(body)

    async def stopped(self, body: Body) -> Body:
        """A stand-in gave up a call. That decides the outcome only if the call was held back from its effect."""
        return await self.doubt(body) if self.faults.barrier.reached.is_set() else {}

    async def doubt(self, body: Body) -> Body:
        self.ledger.record("doubt", text=body["text"])
        return {}
