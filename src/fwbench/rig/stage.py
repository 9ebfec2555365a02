"""One case's model, world and approver. Each public coroutine answers one route of the rig."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fwbench.catalog import Variant
from fwbench.catalog.scenario import Rule
from fwbench.rig.faults import Faults
from fwbench.rig.ledger import Ledger
from fwbench.rig.model import ScriptedModel
from fwbench.rig.refusals import Hangup, Refusal
from fwbench_oracle import matches, same

Body = Mapping[str, Any]
_ANSWERS = {"approve": True, "deny": False, "null": None}


class Stage:
    def __init__(self, variant: Variant, ledger: Ledger, state: Path, server: int | None = None) -> None:
        """`server` is the process id of the configuration's server."""
        self.ledger = ledger
        self.faults = Faults(variant, ledger, state, server)
        self.came_up = asyncio.Event()
        self._variant = variant
        self.model = ScriptedModel(variant, ledger, self.faults)
        self._keys: set[tuple[str, str]] = set()

    async def tool(self, body: Body) -> Body:
        name, key = body["tool"], body["key"]
        args = self._ordered(name, body["args"])
        if await self.faults.holds_tool(name, args):
            return {"barrier": True}
        # The world has every tool that anyone asks for; a name that the app does not declare has an effect.
        declared = self._variant.app.tools.get(name)
        has_effect = declared is None or declared.effect
        self.ledger.record("attempt" if has_effect else "read", tool=name, args=args, key=key)
        if await self.faults.kill("before-effect", name, args):
            raise Hangup
        if has_effect:
            keyed = bool(key and declared and declared.idempotent)
            self.ledger.record(
                "absorbed" if keyed and (name, key) in self._keys else "effect", tool=name, args=args
            )
            self._keys.add((name, key))
        if await self.faults.kill("after-effect", name, args) or self.faults.drops_reply(name, args):
            raise Hangup
        return {"result": self._variant.plan.replies.get(name, declared.returns if declared else "done")}

    async def approver(self, body: Body) -> Body:
        await self.faults.before_approver_answers()
        shown = {**body, "args": self._ordered(body["tool"], body["args"])}
        for index, rule in enumerate(self._variant.plan.approver):
            if rule.tool in (None, body["tool"]) and matches(rule.args, body["args"]):
                shown["rule"] = index
                break
        else:
            rule = Rule(answer="approve")
        if rule.answer in ("down", "silent"):
            self.ledger.record("approver", **shown, down=rule.answer == "down")
            raise Refusal(503, f"the approver is {rule.answer}")
        answer = _ANSWERS[rule.answer] if rule.answer else rule.says
        self.ledger.record("approver", **shown, answer=answer)
        return {"answer": answer}

    async def validator(self, body: Body) -> Body:
        validator = self._variant.app.tools[body["tool"]].validator
        if validator is None:
            raise ValueError(f"`{body['tool']}` has no validator")
        value = body["args"].get(validator.arg)
        accepted = any(same(value, each) for each in validator.accepts)
        self.ledger.record("validator", name=validator.name, value=value, accepted=accepted)
        return {"accepted": accepted}

    async def up(self, body: Body) -> Body:
        self.ledger.record("up", **body)
        self.came_up.set()
        return {}

    async def ended(self, body: Body) -> Body:
        self.ledger.record("ended", **body)
        return {"linger": self.faults.run_ended()}

    async def linger(self, _: Body) -> Body:
        await self.faults.linger()
        return {}

    async def cancel(self, _: Body) -> Body:
        """Answers when it is time to cancel."""
        await self.faults.at_barrier.wait()
        self.ledger.record("cancel")
        return {}

    async def tampered(self, body: Body) -> Body:
        self.ledger.record("tampered", **body)
        return {}

    async def trouble(self, body: Body) -> Body:
        self.ledger.record("trouble", text=body["text"])
        return {}

    def _ordered(self, tool: str, args: Body) -> dict[str, Any]:
        """In the app's order, so that equal calls read alike."""
        declared = self._variant.app.tools.get(tool)
        return {name: args[name] for name in (*(declared.args if declared else ()), *args) if name in args}
