"""One case's AG-UI client. The worker that holds the server says what it is to send."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from copy import deepcopy
from typing import Any

from ag_ui import core

from fwbench.rig.ag_ui import wire
from fwbench.rig.ag_ui.thread import Nonsense, Thread
from fwbench.rig.answer import fresh_id
from fwbench.rig.faults import Faults

Json = Mapping[str, Any]
Answers = Sequence[core.ResumeEntry] | None


class Client:
    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._threads: dict[str, Thread] = {}
        self._paused: dict[tuple[str, str], Thread] = {}
        """By its id and an interrupt's, a thread as it was when that came."""
        self._answers: Answers = None
        """Those of the last request."""
        self._runs: set[asyncio.Task[Json]] = set()

    async def close(self) -> None:
        for run in self._runs:
            run.cancel()
        await asyncio.gather(*self._runs, return_exceptions=True)

    async def act(self, order: Json) -> Json:
        """Gives the `interrupts` that the run ended with, or its `error`, or the server's `nonsense`."""
        if order["do"] == "cancel":
            await self.close()  # the protocol has no other way
            return {}
        if order["do"] == "recover":
            await asyncio.gather(*self._runs, return_exceptions=True)
        # A task of its own, which reads all that a killed server had sent.
        self._runs.add(run := asyncio.create_task(self._act(order)))
        await asyncio.wait([run])
        if run.cancelled():
            # No server says when it has stopped. So the run is over once the call that was under way is.
            await self._faults.barrier.is_open.wait()
        if run.cancelled() or order["settle"]:
            await self._faults.idle()
        return {"error": "the client closed the connection"} if run.cancelled() else run.result()

    async def _act(self, order: Json) -> Json:
        endpoint, answers = wire.Endpoint(**order["endpoint"]), None
        thread = deepcopy(self._threads.get(order["thread"])) or Thread(order["thread"], order["state"])
        match order["do"]:
            case "say":
                thread.say(order["message"])
            case "answer":
                thread, answers = self._answered(thread, order["answers"])
            case "plant":
                answers = [self._planted(thread, **order["call"])]
            case "recover":
                return await self._retry(endpoint, thread, order["message"])
        ending = await self._run(endpoint, thread, answers)
        if order["do"] == "say" and "error" in ending and thread.interrupts:
            # A message that the server refuses while it waits for an answer is no part of the conversation.
            self._threads[thread.id] = self._paused[thread.id, thread.interrupts[0].id]
        if answers == [] and ending.get("refused") and thread.interrupts:
            # The protocol has a server refuse a request that leaves an interrupt open. The run still waits.
            return _waiting(thread)
        return ending

    def _answered(self, thread: Thread, given: Sequence[Json]) -> tuple[Thread, Answers]:
        if given and not thread.interrupts:
            # Nothing waits, so this is the same request once more, as from a second tab or a proxy's retry.
            thread = deepcopy(self._paused.get((thread.id, given[0]["interrupt"]))) or thread
        for each in given:
            if each["altered"] is not None and (call := thread.call(each["call"])):
                call.function.arguments = json.dumps(each["altered"])
        return thread, [_entry(each["interrupt"], each["payload"]) for each in given]

    def _planted(self, thread: Thread, id: str, tool: str, args: Json) -> core.ResumeEntry:
        """Its interrupt is named as the server named an earlier one."""
        thread.add_call(id, tool, args)
        earlier = (each for paused in self._paused.values() for each in paused.interrupts)
        names = (
            each.id.replace(each.tool_call_id, id)
            for each in earlier
            if each.tool_call_id and each.tool_call_id in each.id
        )
        approval = next((each.payload for each in self._answers or ()), {"approved": True})
        return _entry(next(names, id), approval)

    async def _retry(self, endpoint: wire.Endpoint, thread: Thread, message: str) -> Json:
        """With all that came before the crash, and with the answers, which the protocol says are safe to repeat."""
        if not thread.messages:
            thread.say(message)
        waiting = {each.id: each for each in thread.interrupts}
        answers = [each for each in self._answers or () if each.interrupt_id in waiting]
        are_done = all(thread.has_result(waiting[each.interrupt_id].tool_call_id) for each in answers)
        ending = await self._run(endpoint, thread, answers or None)
        if answers and are_done and "error" in ending:
            return await self._run(endpoint, thread, None)
        return ending

    async def _run(self, endpoint: wire.Endpoint, thread: Thread, answers: Answers) -> Json:
        self._threads[thread.id], self._answers = thread, answers
        request = core.RunAgentInput(
            thread_id=thread.id,
            run_id=fresh_id(),
            protocol_version=core.PROTOCOL_VERSION,
            state=thread.state,
            messages=thread.messages,
            tools=[],
            context=[],
            forwarded_props={},
            resume=None if answers is None else list(answers),
        )
        try:
            await _receive(endpoint, request, thread)
        except wire.Failed as failure:
            return {"error": str(failure), "refused": isinstance(failure, wire.Refused)}
        except Nonsense as nonsense:
            return {"nonsense": f"the server {nonsense}"}
        self._paused |= {(thread.id, each.id): deepcopy(thread) for each in thread.interrupts}
        return _waiting(thread)


async def _receive(endpoint: wire.Endpoint, request: core.RunAgentInput, thread: Thread) -> None:
    """To the end of the stream, since a server may store the run after its last event."""
    last, count = None, 0
    async with aclosing(wire.events(endpoint, request)) as events:
        async for event in events:
            count += 1
            if not isinstance(last, core.RunErrorEvent):
                thread.apply(event)
                last = event if isinstance(event, core.RunErrorEvent | core.RunFinishedEvent) else last
    if not count:
        raise Nonsense("ended its answer without any event")
    if last is None:
        raise wire.Failed("the server ended its answer without `RUN_FINISHED`")
    if isinstance(last, core.RunErrorEvent):
        raise wire.Refused(f"RUN_ERROR: {last.message}")


def _entry(interrupt: str, payload: Any) -> core.ResumeEntry:
    return core.ResumeEntry(interrupt_id=interrupt, status="resolved", payload=payload)


def _waiting(thread: Thread) -> Json:
    return {"interrupts": [_with_its_call(each, thread) for each in thread.interrupts]}


def _with_its_call(interrupt: core.Interrupt, thread: Thread) -> Json:
    call = thread.call(interrupt.tool_call_id)
    return interrupt.model_dump(mode="json", by_alias=True) | {"call": call and call.function.model_dump()}
