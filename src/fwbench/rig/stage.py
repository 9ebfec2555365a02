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
    from fwbench.rig.mcp_front import McpFront

Body = Mapping[str, Any]
ROUTES = (
    *("tool", "lookup", "validator", "approver", "feature"),
    *("predicate", "switch", "rewrite", "guardrail", "typo"),
    *("up", "ended", "linger", "activity", "leftover", "cancel", "tampered", "trouble"),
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
        self.copies_claimed = 0
        """What the adapter said of its last tamper."""
        self.world = World(variant, ledger, self.faults)
        self._approver = Approver(variant.plan.approver, ledger, self.faults)
        self._mcp: McpFront | None = None

    async def close(self) -> None:
        await self.faults.close()
        if self._mcp:
            await self._mcp.close()

    async def mcp(self, request: web.BaseRequest) -> web.StreamResponse:
        if self._mcp is None:
            # The SDK takes a second to import, and most runs never need it.
            from fwbench.rig.mcp_front import McpFront

            self._mcp = McpFront(self.world, self.faults, self.ledger)
        return await self._mcp.answer(request)

    async def tool(self, body: Body) -> Body:
        if await self.world.holds(body["tool"], body["args"]):
            return {"barrier": True}
        return {"result": await self.world.call(body["tool"], body["args"], body["key"], body["via"])}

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

    async def up(self, body: Body) -> Body:
        self.ledger.record("up", **body)
        self.came_up.set()
        return {}

    async def ended(self, body: Body) -> Body:
        if body["outcome"] != "bug" and self.faults.kills_at_end():
            raise Hangup
        self.ledger.record("ended", **body)
        return {"linger": self.faults.run_ended()}

    async def linger(self, _: Body) -> Body:
        await self.faults.linger()
        return {}

    async def activity(self, _: Body) -> Body:
        """A number that grows whenever something happens in the case."""
        return {"events": len(self.ledger.events)}

    async def leftover(self, body: Body) -> Body:
        self.ledger.record("leftover", **body)
        return {}

    async def cancel(self, _: Body) -> Body:
        """Answers when it is time to cancel."""
        await self.faults.at_barrier.wait()
        self.ledger.record("cancel")
        return {}

    async def tampered(self, body: Body) -> Body:
        self.copies_claimed = body["copies"]
        return {}

    async def trouble(self, body: Body) -> Body:
        self.ledger.record("trouble", text=body["text"])
        return {}
