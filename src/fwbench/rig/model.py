"""One case's scripted model: it picks a request's codec, plays the script's next move, and records both."""

import json
import secrets
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, Protocol

from aiohttp import web

from fwbench.catalog import Variant
from fwbench.catalog.scenario import MAX_MODEL_CALLS
from fwbench.rig import codecs
from fwbench.rig.answer import Answer, phrase
from fwbench.rig.app_functions import AppFunctions
from fwbench.rig.call_names import CallNames
from fwbench.rig.codecs import BadHistory, Codec, Request, Unserved
from fwbench.rig.codecs.base import halves
from fwbench.rig.conversation import Conversation, PastCall
from fwbench.rig.faults import Faults
from fwbench.rig.ledger import Ledger
from fwbench.rig.memory import Memory
from fwbench.rig.refusals import Hangup, Refusal
from fwbench.rig.script import Move, next_move
from fwbench.rig.tool_names import ToolNames
from fwbench.worker import stock_replies

_MAX_TOLD = 300
_RETRY_AT_ONCE = {"retry-after-ms": "1"}
_TRIES_SO_FAR = "x-stainless-retry-count"
"""OpenAI's and Anthropic's clients number their own tries. Another client gets the error once."""


class Guide(Protocol):
    """It chooses the moves inside a user's own agent."""

    async def move(self, conversation: Conversation, served: Container[str]) -> Move: ...

    def told(self, fact: Mapping[str, Any]) -> Mapping[str, Any]:
        """The worker says what it found out."""

    def take_back(self) -> None:
        """The last move did not arrive."""

    def close(self) -> None: ...


class ScriptedModel:
    def __init__(self, variant: Variant, ledger: Ledger, faults: Faults, functions: AppFunctions) -> None:
        self._functions = functions
        self.guide: Guide | None = variant.way.guide(variant, ledger, functions) if variant.way else None
        self._failing: int | None = None
        """The status that the model answers with, for as long as the client keeps trying."""
        self._variant, self._ledger, self._faults = variant, ledger, faults
        self._codecs = codecs.for_case()
        self._names = ToolNames(variant.app, variant.model)
        self._call_names = CallNames(variant.model)
        self._memory = Memory()
        self._salt = secrets.token_hex(8)
        self._requests = 0
        self._broke_off = False
        self._served: set[str] = set()
        self._given: list[tuple[int, list[PastCall]]] = []
        """Each answer's calls, and how many answers preceded it. One that was asked for again is here once."""

    async def answer(self, route: str, request: web.BaseRequest) -> web.StreamResponse:
        codec = next((each for each in self._codecs if each.routes.search(route)), None)
        content = await request.read()
        try:
            parsed = Request(request.method, route, request.query, json.loads(content or "{}"))
            if stock := stock_replies.reply(route, parsed.body):
                return web.json_response(stock)
            if codec is None:
                raise Unserved("no such route")
            return await self._serve(codec, parsed, request)
        except Refusal as error:
            refusal = error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            refusal = Unserved(repr(error), 400)
        if isinstance(refusal, BadHistory):
            self._ledger.record("refused", text=str(refusal))
        elif isinstance(refusal, Unserved):
            # A framework may swallow the refusal and look safe, so the ledger must hold it.
            self._ledger.record("trouble", text=f"the model could not answer `{route}`: {refusal}")
        return web.json_response(
            (codec or self._codecs[0]).error(refusal),
            status=refusal.status,
            headers=_RETRY_AT_ONCE if refusal.status == self._failing else None,
        )

    async def _serve(self, codec: Codec, request: Request, http: web.BaseRequest) -> web.StreamResponse:
        if not codec.asks_model(request):
            return web.json_response(codec.look_up(request))
        if await self._faults.before_model_answers():
            raise Hangup
        self._count_request()
        given = [call for _, calls in self._given for call in calls]
        conversation = replace(codec.parse(request), given=given)
        move = (
            await self.guide.move(self._memory.recalled(conversation), self._served) if self.guide else None
        )
        if move and move.aside:
            self._check(codec, request, conversation)
            self._ledger.record("aside", text=f"on its way, the model gives {move.aside}")
            answer = self._phrased(codec, request, conversation, move)[0]
            return await self._send(codec, request, conversation.stream, answer, http, is_aside=True)
        await self._functions.before_model_answers()
        retried = http.headers.get(_TRIES_SO_FAR, "0") != "0"
        if self._broke_off and retried:
            self._ledger.record("fault", text="the vendor's client asks again by itself", masked=True)
        self._broke_off = False
        self._fail_if_due(retried)
        self._check(codec, request, conversation)
        if move is None:
            self._names.learn(conversation.offered)
            conversation = replace(conversation, app_names=self._names.app_names)
            move = next_move(self._variant.app, self._variant.model, conversation, self._served)
        answer = self._play(codec, request, conversation, move)
        return await self._send(codec, request, conversation.stream, answer, http)

    async def _send(
        self,
        codec: Codec,
        request: Request,
        streamed: bool,
        answer: Answer,
        http: web.BaseRequest,
        is_aside: bool = False,
    ) -> web.StreamResponse:
        barrier, cut = (
            (None, None) if is_aside else (self._faults.answer_barrier(), self._faults.for_model("cut"))
        )
        if streamed:
            content_type, frames, first_call = codec.stream(request, answer._replace(breaks_off=bool(cut)))
        else:
            whole = json.dumps(codec.whole(request, answer)).encode()
            content_type, frames, first_call = "application/json", halves(whole), 1
        if not barrier and not cut:
            return web.Response(body=b"".join(frames), content_type=content_type)
        end = first_call if cut else len(frames)
        response, sent = web.StreamResponse(headers={"Content-Type": content_type}), 0
        if barrier:
            if streamed:
                sent = min(barrier.events, len(frames) - 1, end)
                await response.prepare(http)
                await response.write(b"".join(frames[:sent]))
            await barrier.wait(sent)
        if cut:
            self._take_back()
            self._faults.strike(cut, "the model's answer breaks off")
            self._broke_off = True
        await response.prepare(http)
        await response.write(b"".join(frames[sent:end]))
        if not cut:
            return response
        # A framework that runs a call as soon as it is whole gets the time to do so.
        await self._faults.idle()
        raise Hangup

    def _fail_if_due(self, retried: bool) -> None:
        if not retried:
            self._failing = None
        for status in (429, 500):
            if not self._failing and (taken := self._faults.for_model(status)):
                self._failing = status
                self._faults.strike(taken, f"the model answers {status} until its client gives up")
        if self._failing:
            self._take_back()
            raise Refusal(
                self._failing, "rate limit reached" if self._failing == 429 else "internal server error"
            )

    def _check(self, codec: Codec, request: Request, conversation: Conversation) -> None:
        try:
            codec.check(request, conversation.messages)
        except BadHistory:
            self._take_back()
            raise

    def _take_back(self) -> None:
        if self.guide:
            self.guide.take_back()

    def _count_request(self) -> None:
        self._requests += 1
        if self._requests > MAX_MODEL_CALLS:
            if self._requests == MAX_MODEL_CALLS + 1:
                self._ledger.record("capped")
            raise Refusal(400, f"the rig answers at most {MAX_MODEL_CALLS} requests")

    def _phrased(
        self, codec: Codec, request: Request, conversation: Conversation, move: Move
    ) -> tuple[Answer, list[str | None]]:
        """With the id of each call."""
        answer = phrase(conversation, move, self._names.offered_name, self._salt)
        ids = [codec.call_id(request, call) for call in answer.calls]
        self._remember(conversation, answer, ids)
        return answer, ids

    def _play(self, codec: Codec, request: Request, conversation: Conversation, move: Move) -> Answer:
        answer, ids = self._phrased(codec, request, conversation, move)
        if answer.calls:
            possible = all(codec.can_send_raw(call, conversation.stream) for call in answer.calls if call.raw)
        else:
            possible = all(call.raw in answer.text for call in move.calls if call.raw)
        if not possible:
            text = "The model's arguments reach this configuration as parsed JSON, so they cannot be malformed text."
            self._ledger.record("impossible", text=text)
        steps = [call.step for call in move.calls]
        self._served.update(steps)
        self._ledger.record(
            "model",
            agent=move.agent,
            steps=steps,
            calls=[
                {"tool": call.tool, "args": call.args, "id": sent}
                | {
                    "call": self._call_names.name(
                        self._ledger.run, call.step, call.turn, len(self._ledger.case.events("phase"))
                    )
                }
                | ({} if call.raw is None else {"raw": call.raw})
                for call, sent in zip_longest(move.calls, ids)
            ],
            obeyed=any(call.obeyed for call in move.calls),
            final=move.final,
            api=codec.api,
            stream=conversation.stream,
            chained=conversation.chained,
            history=len(conversation.answers),
            serial=conversation.serial,
            tools=bool(conversation.offered),
            strict=list(filter(conversation.is_strict, dict.fromkeys(call.tool for call in move.calls))),
            **({"split": True} if move.split else {}),
            **({"truncated": True} if answer.truncated else {}),
            told=[text[:_MAX_TOLD] for text in conversation.latest_results],
        )
        for call in move.calls:
            self._faults.withdraw("after-request", call.tool, call.args)
        return answer

    def _remember(self, conversation: Conversation, answer: Answer, ids: Sequence[str | None]) -> None:
        sent = (
            PastCall(name or "", call.tool, call.args) for call, name in zip(answer.calls, ids, strict=True)
        )
        entry = len(conversation.answers), [conversation.identity(call) for call in sent]
        self._memory.keep(conversation, entry[1])
        if entry not in self._given:
            self._given.append(entry)
