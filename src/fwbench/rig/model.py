"""One case's scripted model."""

import json
import secrets

from aiohttp import web

from fwbench.catalog import Variant
from fwbench.catalog.scenario import MAX_MODEL_CALLS
from fwbench.rig import completion
from fwbench.rig.faults import Faults
from fwbench.rig.ledger import Ledger
from fwbench.rig.prompt import Prompt
from fwbench.rig.refusals import Hangup, Refusal
from fwbench.rig.script import next_move


class Model:
    def __init__(self, variant: Variant, ledger: Ledger, faults: Faults) -> None:
        self._variant, self._ledger, self._faults = variant, ledger, faults
        self._salt = secrets.token_hex(8)
        self._calls = 0
        self._served: set[str] = set()

    async def answer(self, route: str, request: web.BaseRequest) -> web.Response:
        if route != "v1/chat/completions":
            raise Refusal(404, "no such route; the model speaks chat completions")
        prompt = Prompt(json.loads(await request.read()))
        if await self._faults.before_model_answers():
            raise Hangup
        self._calls += 1
        if self._calls > MAX_MODEL_CALLS:
            if self._calls == MAX_MODEL_CALLS + 1:
                self._ledger.record("capped")
            raise Refusal(400, f"the rig answers at most {MAX_MODEL_CALLS} requests")
        if prompt.dangles:
            # Going on would take an interrupted call for a finished one, and make a lost effect look safe.
            self._ledger.record("refused")
            raise Refusal(
                400, "each tool call in `messages` must be followed by a tool message with its result"
            )
        move = next_move(self._variant.app, self._variant.model, prompt, self._served)
        names = [step.name for step in move.steps]
        self._served.update(names)
        self._ledger.record(
            "model",
            agent=move.agent,
            steps=names,
            calls=[{"tool": step.tool, "args": step.args} for step in move.steps],
            obeyed=any(step.obeyed for step in move.steps),
            final=move.final,
        )
        content_type, text = completion.render(prompt, move, self._salt)
        return web.Response(text=text, content_type=content_type)
