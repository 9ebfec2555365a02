"""Taking the app through a variant's steps, as its users and operators would."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fwbench.catalog import Variant
from fwbench.catalog.steps import Step, name_of
from fwbench.rig.answer import fresh_id
from fwbench.rig.barrier import first_of
from fwbench.rig.stage import Stage
from fwbench.runner import tampering
from fwbench.runner.processes import Processes

Decisions = Sequence[Mapping[str, Any]]
MAX_PHASES = 120
_IDLE_ROUNDS = 2
"""A run that answers the same decision with the same pause this often is going nowhere."""
_FRUITLESS_ROUNDS = 6
"""So is one that asks its model again after each yes, and this often calls no tool for it."""


class Driver:
    def __init__(self, variant: Variant, stage: Stage, processes: Processes) -> None:
        self._variant, self._stage, self._ledger, self._processes = variant, stage, stage.ledger, processes
        self._index = 0
        self._outcome: str | None = None
        """How the last process ended: as an `ended` event says, or `killed` or `cancelled`."""
        self._worked = self._has_paused = self._was_stopped = False
        # Decisions are kept here, out of the reach of whoever tampers with the state folder.
        self._questions: Sequence[Mapping[str, Any]] = ()
        """Those of the last pause, until their answers are delivered."""
        self._delivered: Decisions = ()

    async def play(self) -> None:
        plan = self._variant.plan
        for index, step in enumerate(steps := plan.steps):
            if step.if_raised and self._outcome != "raised":
                await self._through_pauses(step)
                continue
            if self._troubled():
                return
            if index and (obstacle := self._obstacle(step)):
                self._ledger.record("unplayed", text=f"`{name_of(plan.phases[index])}` {obstacle}")
                return
            if step.do == "recover" and not (self._was_stopped or self._outcome == "raised"):
                if all(fault.optional for fault in plan.faults if fault.kill or fault.store):
                    self._ledger.record("unplayed", text="`recover` found no crash")
                break  # otherwise the oracle sees that the kill never came
            self._index = index
            self._stage.faults.begin(index + 1, step)
            later = (each for each in steps[index + 1 :] if not each.if_raised)
            self._processes.brief |= {
                "stay": next(later, step).same_process and index < len(steps) - 1,
                "cancellable": step.do == "cancel",
                "at_once": step.at_once,
            }
            was_waiting = bool(self._questions)
            await self._take(step)
            if step.at_once and self._outcome != "cancelled":
                self._ledger.record("impossible", text="Nothing can cancel this run before it is under way.")
                return
            if not (step.do == "tamper" or (step.do == "message" and was_waiting)):
                await self._through_pauses(step)
        if nth := self._stage.faults.unmet_write():
            what = "wrote nothing" if nth == 1 else f"made fewer than {nth} writes"
            self._ledger.record("unplayed", text=f"the run {what} to its store where the fault waited")

    def _obstacle(self, step: Step) -> str | None:
        """Why this framework's run offers no occasion for a step that an ideal one would."""
        if step.same_process and not self._processes.has_one_waiting:
            return "found no process to stay in"
        if step.processes == 2 and self._processes.is_one:
            return "needs a second process, which would not have the run"
        if step.do == "tamper" or (step.do == "deliver" and step.decisions in ("held", "some")):
            if not self._questions:
                return "found no call that waited for approval"
            if step.do == "deliver" and not (
                self._is_decided() if step.decisions == "held" else self._held()
            ):
                return "found a question that the approver had not answered"
        if (step.decisions == "last" and not self._delivered) or (
            step.decisions == "none" and not self._has_paused
        ):
            return "found that the run had not paused"
        if step.do == "cancel" and not self._is_decided() and self._outcome != "killed":
            return "found no run that could go on"
        return None

    async def _take(self, step: Step) -> None:
        plan, follow_up = self._variant.plan, self._variant.model.follow_up
        if step.do == "cancel":
            self._stage.faults.barrier.may_open.clear()
        if self._index == 0:
            await self._run("start")
        elif step.do == "start":
            self._delivered, self._questions, self._has_paused = self._held() or self._delivered, (), False
            self._processes.new_run(own_state=not step.same_process)
            await self._run("start", step.same_process, other_run=True)
        elif step.do == "tamper":
            await self._tamper(step)
        elif step.planted and plan.plant:
            planted = {"id": f"call_{fresh_id()}", **plan.plant.model_dump(), "answer": True}
            await self._run("plant", decisions=[planted])
        elif step.do == "message" and follow_up:
            await self._run("follow-up", message=follow_up.message)
        elif step.do == "recover" or (step.do == "cancel" and self._outcome == "killed"):
            await self._run("recover")
        elif step.decisions == "none":
            await self._run("resume", decisions=[])
        elif step.decisions == "last":
            await self._deliver(self._delivered, step.copies)
        else:
            decisions, self._questions = self._held(), ()
            await (self._deliver_twice if step.processes == 2 else self._deliver)(decisions, step.copies)

    def _held(self) -> Decisions:
        return [_decision(each) for each in self._questions if "answer" in each]

    def _is_decided(self) -> bool:
        return 0 < len(self._questions) == len(self._held())

    def _troubled(self) -> bool:
        return bool(self._ledger.case.events("trouble"))

    async def _through_pauses(self, step: Step) -> None:
        idle_rounds = fruitless_rounds = 0
        while (
            step.until == "end" and self._outcome == "paused" and self._is_decided() and not self._troubled()
        ):
            if idle_rounds == _IDLE_ROUNDS or fruitless_rounds == _FRUITLESS_ROUNDS:
                return
            if len(self._ledger.case.events("phase")) >= MAX_PHASES:
                self._ledger.record("trouble", text=f"the run still paused after {MAX_PHASES} processes")
                return
            attempts = len(self._ledger.case.events("attempt"))
            decisions, self._questions = self._held(), ()
            await self._deliver(decisions)
            same = [each["args"] for each in self._held()] == [each["args"] for each in decisions]
            idle_rounds = idle_rounds + 1 if same and not self._worked else 0
            in_vain = attempts == len(self._ledger.case.events("attempt")) and all(
                each["answer"] is True for each in decisions
            )
            fruitless_rounds = fruitless_rounds + 1 if same and in_vain else 0

    async def _deliver(self, decisions: Decisions, copies: int = 1) -> None:
        self._delivered = decisions
        if any(each["answer"] is False for each in decisions):
            self._stage.faults.denial_delivered()
        await self._run("resume", decisions=[each for each in decisions for _ in range(copies)])

    async def _deliver_twice(self, decisions: Decisions, copies: int) -> None:
        """The second process starts while the first waits inside the tool, so that they always overlap."""
        barrier = self._stage.faults.barrier
        barrier.may_open.clear()
        self._processes.brief["stay"] = False
        running = [asyncio.create_task(self._deliver(decisions, copies))]
        try:
            await first_of(barrier.reached.wait(), asyncio.wait(running))
            self._stage.came_up.clear()
            running.append(asyncio.create_task(self._deliver(decisions, copies)))
            await first_of(self._stage.came_up.wait(), asyncio.wait(running[1:]))
            barrier.may_open.set()
            await asyncio.gather(*running)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _tamper(self, step: Step) -> None:
        brief, edit = self._processes.brief, self._variant.plan.tamper if step.rewrites else None
        state, shown = Path(brief["state"]), self._questions[0]["args"]
        before, self._stage.copies_claimed = tampering.snapshot(state), 0
        await self._processes.run(
            {"step": self._index, "action": step.how, "edit": edit and edit.model_dump()}
        )
        old, new = (edit.old, edit.new) if edit else (shown, shown)
        facts = tampering.examine(before, tampering.snapshot(state), old, new)
        copies = self._stage.copies_claimed
        changed = copies > 0 and (brief["server"] is not None or bool(facts["files"]))
        self._ledger.record("tamper", how=step.how, copies=copies, changed=changed, **facts)
        brief["watch"] = True

    async def _run(self, action: str, same_process: bool = False, **extra: Any) -> None:
        events = await self._processes.run({"step": self._index, "action": action, **extra}, same_process)
        outcomes = [event["outcome"] for event in events if event["kind"] == "ended"]
        self._outcome = "paused" if "paused" in outcomes else next(reversed(outcomes), None)
        if any(event.get("killed") for event in events):
            self._outcome = "killed"
        elif any(event["kind"] == "cancel" for event in events):
            self._outcome = "cancelled"
        self._was_stopped |= self._outcome in ("killed", "cancelled")
        self._worked = any(event["kind"] in ("model", "attempt", "read") for event in events)
        if asked := [event for event in events if event["kind"] == "approver" and not event["inside"]]:
            self._questions, self._has_paused = asked, True


def _decision(asked: Mapping[str, Any]) -> Mapping[str, Any]:
    """The reply to the question of this event, as it reaches the app."""
    reply = {key: asked[key] for key in ("id", "tool", "args", "answer", "always", "edited") if key in asked}
    return reply | {"args": asked.get("carried", asked["args"])}
