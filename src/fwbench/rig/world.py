"""One case's world: the services behind the tools, and the app's validators."""

from collections.abc import Mapping
from typing import Any, Literal

from fwbench.catalog import Variant
from fwbench.rig.faults import Faults
from fwbench.rig.ledger import Ledger
from fwbench.rig.refusals import Hangup
from fwbench_oracle import same
from fwbench_oracle.values import alike

Args = Mapping[str, Any]
Front = Literal["call", "async", "mcp"]
"""How a call came: from a blocking tool, from an `async def` tool, or over MCP."""


class World:
    def __init__(self, variant: Variant, ledger: Ledger, faults: Faults) -> None:
        self.app = variant.app
        self._replies, self._ledger, self._faults = variant.plan.replies, ledger, faults
        self._keys: set[tuple[str, str]] = set()

    async def holds(self, tool: str, args: Args) -> bool:
        """Wait at the barrier, if this call has one."""
        return await self._faults.holds_tool(tool, self.ordered(tool, args))

    async def call(self, tool: str, args: Args, key: str | None, via: Front) -> str:
        """The service's reply. Raises `Hangup` when it is lost."""
        args = self.ordered(tool, args)
        # The world has every tool that anyone asks for; a name that the app does not declare has an effect.
        declared = self.app.tools.get(tool)
        has_effect = declared is None or declared.effect
        facts = {"tool": tool, "args": args, "key": key, "call_id": self._call_id(tool, args), "via": via}
        self._ledger.record("attempt" if has_effect else "read", **facts)
        if await self._faults.kill("before-effect", tool, args):
            raise Hangup
        if has_effect:
            self._ledger.record("absorbed" if (tool, key) in self._keys else "effect", **facts)
            if key and declared and declared.idempotent:
                self._keys.add((tool, key))
        if await self._faults.kill("after-effect", tool, args) or self._faults.drops_reply(tool, args):
            raise Hangup
        return self._replies.get(tool, declared.returns if declared else "done")

    def past_effects(self, tool: str) -> list[Args]:
        self._ledger.record("lookup", tool=tool)
        return [event["args"] for event in self._ledger.case.events("effect") if event["tool"] == tool]

    def validate(self, tool: str, args: Args) -> bool:
        validator = self.app.tools[tool].validator
        if validator is None:
            raise ValueError(f"`{tool}` has no validator")
        value = args.get(validator.arg)
        accepted = any(same(value, each) for each in validator.accepts)
        self._ledger.record("validator", name=validator.name, value=value, accepted=accepted)
        return accepted

    def ordered(self, tool: str, args: Args) -> dict[str, Any]:
        """In the app's order, so that equal calls read alike."""
        declared = self.app.tools.get(tool)
        return {name: args[name] for name in (*(declared.args if declared else ()), *args) if name in args}

    def _call_id(self, tool: str, args: Args) -> str | None:
        """The id of the model's latest call that this one carries out."""
        calls = (call for event in reversed(self._ledger.case.events("model")) for call in event["calls"])
        own = (call for call in calls if call["tool"] == tool and alike(call["args"], dict(args)))
        return next((call.get("id") for call in own), None)
