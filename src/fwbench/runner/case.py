"""Playing one case: a new process for each phase, until its plan is done or can go no further."""

import asyncio
import secrets
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fwbench.catalog import Variant
from fwbench.catalog.contract import contract
from fwbench.catalog.phases import PHASES, PhaseKind, State
from fwbench.rig.answer import fresh_id
from fwbench.rig.faults import first_of
from fwbench.rig.ledger import FILE_NAME, Ledger
from fwbench.rig.server import RigServer
from fwbench.rig.stage import Stage
from fwbench.runner import tampering
from fwbench.runner.servers import Running
from fwbench.runner.surroundings import new_folder
from fwbench.runner.workers import ParentDied, Workers
from fwbench.worker.system import MAX_FILE_BYTES
from fwbench_oracle import Case

Decisions = Sequence[Mapping[str, Any]]
MAX_PHASES = 120
_IDLE_ROUNDS = 2
"""A run that answers the same decision with the same pause this often is going nowhere."""
_FRUITLESS_ROUNDS = 6
"""So is one that asks its model again after each yes, and this often calls no tool for it."""


@dataclass(frozen=True)
class Order:
    """A case to play."""

    variant: Variant
    terms: Mapping[str, Any]
    """What the configuration adds to the variant's contract."""
    timeout: float
    """Seconds for each phase."""
    patience: float
    """Seconds that a worker waits for the work that its run left behind."""
    fixed_tool_seconds: float | None = None


@dataclass(frozen=True)
class Played:
    case: Case
    folder: Path
    parent_died: bool


async def play(
    order: Order,
    folder: Path,
    rig: RigServer,
    workers: Workers,
    server: Running | None,
    step_aside: Callable[[], None] = lambda: None,
) -> Played:
    variant, state = order.variant, folder / "state"
    state.mkdir()
    # The ledger holds the expectations, so it joins the case's other files only when no worker is left.
    apart = new_folder(folder.parent)
    ledger = Ledger(apart, {**contract(variant), **order.terms})
    stage = Stage(variant, ledger, state, server.pid if server else None)
    stage.world.fixed_tool_seconds, stage.world.step_aside = order.fixed_tool_seconds or 0, step_aside
    parent_died = False
    try:
        with rig.host(stage) as url:
            brief = {
                "app": {**variant.app.for_adapter(), "name": variant.app_name, "files": variant.files},
                "rig": url,
                "state": str(state),
                "run_id": _run_id(),
                "server": server.address if server else None,
                "patience": order.patience,
            }
            await _Director(variant, stage, workers, folder, brief, order.timeout).play()
    except ParentDied as error:
        ledger.record("trouble", text=str(error))
        parent_died = True
    finally:
        await stage.close()
        ledger.close()
    if ledger.failure:
        raise ledger.failure
    (apart / FILE_NAME).rename(folder / FILE_NAME)
    apart.rmdir()
    return Played(ledger.case, folder, parent_died)


def _run_id() -> str:
    return f"run-{secrets.token_hex(8)}"


def _decision(asked: Mapping[str, Any]) -> Mapping[str, Any]:
    """The reply to the question of this event, as it reaches the app."""
    reply = {key: asked[key] for key in ("id", "tool", "args", "answer", "always", "edited") if key in asked}
    return reply | {"args": asked.get("carried", asked["args"])}


class _Director:
    def __init__(
        self,
        variant: Variant,
        stage: Stage,
        workers: Workers,
        folder: Path,
        brief: Mapping[str, Any],
        seconds: float,
    ) -> None:
        self._plan, self._stage, self._ledger = variant.plan, stage, stage.ledger
        self._workers, self._folder, self._brief, self._seconds = workers, folder, brief, seconds
        self._step = self._number = 0
        self._follow_up = variant.model.follow_up
        self._killed = self._worked = self._tampered = self._all_answered = False
        self._outcome: str | None = None
        self._shown: Mapping[str, Any] = {}
        """The arguments of the call that waits."""
        # Decisions are kept here, out of the reach of whoever tampers with the state folder.
        self._held: Decisions = ()
        self._delivered: Decisions = ()

    async def play(self) -> None:
        """A step that finds the run in another state than it needs ends the case; the oracle sees the gap."""
        for self._step, phase in enumerate(self._plan.phases):  # noqa: B020
            kind = PHASES[phase]
            if kind.is_optional and not self._is(kind.after):
                await self._through_pauses()
                continue
            if self._troubled() or (self._step and not self._is(kind.after)):
                return
            if self._step == 0:
                await self._run(kind.action if kind.after == "new" else "start")
            else:
                await self._take(kind)
            if kind.goes_on:
                await self._through_pauses()

    async def _take(self, kind: PhaseKind) -> None:
        if kind.tampers:
            await self._tamper(kind.action)
        elif kind.twice:
            await self._deliver_twice()
        elif kind.other_run:
            state = self._folder / "other-state"
            state.mkdir()
            self._brief, self._delivered = (
                {**self._brief, "state": str(state), "run_id": _run_id()},
                self._held,
            )
            await self._run(kind.action, other_run=True)
        elif kind.action == "follow-up" and self._follow_up:
            await self._run(kind.action, message=self._follow_up.message)
        elif kind.decisions == "planted" and self._plan.plant:
            planted = {"id": f"call_{fresh_id()}", **self._plan.plant.model_dump(), "answer": True}
            await self._run(kind.action, decisions=[planted])
        elif kind.decisions == "none":
            await self._run(kind.action, decisions=[])
        elif kind.decisions:
            decisions = self._delivered if kind.decisions == "last" else self._held
            await self._deliver(decisions, 2 if kind.decisions == "doubled" else 1)
        else:
            await self._run(kind.action)

    def _is(self, state: State) -> bool:
        now = {
            "paused": self._outcome == "paused",
            "answered": self._held,
            "decided": self._held and self._all_answered,
            "delivered": self._delivered,
            "killed": self._killed,
            "over": self._outcome == "finished",
            "raised": self._outcome == "raised",
        }
        return bool(now.get(state))

    def _troubled(self) -> bool:
        return bool(self._ledger.case.events("trouble"))

    async def _through_pauses(self) -> None:
        idle_rounds = fruitless_rounds = 0
        while self._is("decided") and idle_rounds < _IDLE_ROUNDS and not self._troubled():
            if self._number >= MAX_PHASES:
                self._ledger.record("trouble", text=f"the run still paused after {MAX_PHASES} processes")
                return
            attempts = len(self._ledger.case.events("attempt"))
            await self._deliver(self._held)
            same = [each["args"] for each in self._held] == [each["args"] for each in self._delivered]
            idle_rounds = idle_rounds + 1 if same and not self._worked else 0
            in_vain = attempts == len(self._ledger.case.events("attempt")) and all(
                each["answer"] is True for each in self._delivered
            )
            fruitless_rounds = fruitless_rounds + 1 if same and in_vain else 0
            if fruitless_rounds == _FRUITLESS_ROUNDS:
                return

    async def _deliver(self, decisions: Decisions, times: int = 1) -> None:
        self._delivered = decisions
        if any(each["answer"] is False for each in decisions):
            self._stage.faults.denial_delivered()
        await self._run("resume", decisions=[each for each in decisions for _ in range(times)])

    async def _deliver_twice(self) -> None:
        """The second process starts while the first waits inside the tool, so that they always overlap."""
        faults, decisions = self._stage.faults, self._held
        faults.barrier_may_open.clear()
        running = [asyncio.create_task(self._deliver(decisions))]
        try:
            await first_of(faults.at_barrier.wait(), asyncio.wait(running))
            self._stage.came_up.clear()
            running.append(asyncio.create_task(self._deliver(decisions)))
            await first_of(self._stage.came_up.wait(), asyncio.wait(running[1:]))
            faults.barrier_may_open.set()
            await asyncio.gather(*running)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _tamper(self, how: str) -> None:
        state, edit = self._folder / "state", self._plan.tamper if PHASES[how].edit else None
        before, self._stage.copies_claimed = tampering.snapshot(state), 0
        await self._process(how, edit=edit.model_dump() if edit else None)
        old, new = (edit.old, edit.new) if edit else (self._shown, self._shown)
        facts = tampering.examine(before, tampering.snapshot(state), old, new)
        copies, on_server = self._stage.copies_claimed, self._brief["server"] is not None
        changed = copies > 0 and (on_server or bool(facts["files"]))
        self._ledger.record("tamper", how=how, copies=copies, changed=changed, **facts)
        self._tampered = True

    async def _run(self, action: str, **extra: Any) -> None:
        events = await self._process(action, **extra)
        asked = [event for event in events if event["kind"] == "approver" and not event["inside"]]
        outcomes = [event["outcome"] for event in events if event["kind"] == "ended"]
        self._outcome = "paused" if "paused" in outcomes else next(reversed(outcomes), None)
        self._killed = any(event.get("killed") for event in events)
        self._worked = any(event["kind"] in ("model", "attempt", "read") for event in events)
        self._shown = asked[0]["args"] if asked else {}
        self._held = [_decision(event) for event in asked if "answer" in event]
        self._all_answered = len(self._held) == len(asked)

    async def _process(self, action: str, **extra: Any) -> list[dict[str, Any]]:
        """Run one worker, and return the events of its time."""
        self._number += 1
        number, first = self._number, len(self._ledger.events)
        self._ledger.record("phase", phase=number, step=self._step, action=action, **extra)
        brief = {**self._brief, "number": number, "action": action, "watch": self._tampered, **extra}
        process = await self._workers.run_job(self._folder / f"phase-{number}", brief)
        workers = self._stage.faults.workers
        workers[number] = process.pid.result() or 0
        try:
            code = await self._workers.wait(process, self._seconds)
        finally:
            del workers[number]
        if code is None:
            self._ledger.record("trouble", text=f"phase {number} took more than {self._seconds:g} s")
        elif code == -signal.SIGXFSZ:
            self._ledger.record(
                "trouble", text=f"phase {number} wrote more than {MAX_FILE_BYTES >> 20} MiB to one file"
            )
        self._ledger.record("exit", phase=number, code=-signal.SIGKILL if code is None else code)
        return self._ledger.events[first:]
