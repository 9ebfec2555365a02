"""The faults of one case. They are ordered by events."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fwbench.catalog import Variant
from fwbench.catalog.faults import Fault
from fwbench.catalog.steps import Step
from fwbench.rig.barrier import Barrier, first_of
from fwbench.rig.idle import until_idle
from fwbench.rig.ledger import Ledger
from fwbench.rig.storage import MAX_HOLD_SECONDS, hold_writes
from fwbench.worker.system import kill_group
from fwbench_oracle import show_call

_IDLE_SECONDS = 30
_SERVER_SECONDS = 10
_KILL_TEXTS = {"before-effect": "before the effect of", "after-effect": "right after the effect of"}
_MODEL_FAULTS = (429, 500, "cut")
Args = Mapping[str, Any]


class AnswerBarrier(NamedTuple):
    events: int
    """How much of a streamed answer is sent first."""
    wait: Callable[[int], Awaitable[None]]


class Taken(NamedTuple):
    place: int
    """Among the variant's faults."""
    fault: Fault


class Faults:
    def __init__(self, variant: Variant, ledger: Ledger, state: Path, server: int | None) -> None:
        self.barrier = Barrier(ledger, self._stuck)
        self.withdrawn: set[str] = set()
        """The tools that the app has switched off."""
        self._phase, self._answers = 1, 0
        self._step: Step | None = None
        self._has_barrier = any(each.hold == "tool" for each in variant.plan.faults)
        self._fitted: Counter[int] = Counter()
        self._struck: set[int] = set()
        self._due: list[tuple[Taken, str]] = []
        """Those whose occasion has come, and that strike at the next request to the model."""
        self._waiting = dict(enumerate(variant.plan.faults))
        self._deadline = variant.app.limits.seconds or 0
        self._ledger = ledger
        self._state = state
        self._server = server
        self._killed = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []

    def begin(self, phase: int, step: Step) -> None:
        """The case has come to this step, counted from 1."""
        self._phase, self._step, self._answers = phase, step, 0

    async def close(self) -> None:
        await self.barrier.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def idle(self, limit: float = _IDLE_SECONDS) -> None:
        if self._server and limit > _SERVER_SECONDS:
            # A worker that waits for its server looks idle. Other cases keep that server busy too.
            await until_idle([*self._ledger.running.values(), self._server], _SERVER_SECONDS)
        if not await until_idle(self._ledger.running.values(), limit):
            self._ledger.record(
                "trouble", text=f"the worker was still busy after a fault had waited {limit:g} s"
            )

    def _fitting(self, key: str, tool: str | None, args: Args) -> list[Taken]:
        call = {"tool": tool, "args": args}
        return [
            Taken(place, fault)
            for place, fault in self._waiting.items()
            if fault.kind == key
            and fault.phase <= self._phase
            and fault.tool == tool
            and (not tool or self._ledger.case.has_args(call, fault.args))
        ]

    def take(
        self, key: str, value: object, tool: str | None = None, args: Args | None = None
    ) -> Taken | None:
        """The fault of this kind whose turn has come. It will not be found again."""
        fitting = [each for each in self._fitting(key, tool, args or {}) if getattr(each.fault, key) == value]
        self._fitted.update(each.place for each in fitting)
        taken = next((each for each in fitting if self._fitted[each.place] >= each.fault.nth), None)
        if taken:
            del self._waiting[taken.place]
        return taken

    def lasting(self, key: str, tool: str | None = None, args: Args | None = None) -> Taken | None:
        return next(iter(self._fitting(key, tool, args or {})), None)

    def strike(self, taken: Taken, text: str, **facts: Any) -> None:
        if taken.place not in self._struck:
            self._struck.add(taken.place)
            what = "cut" if taken.fault.model == "cut" else taken.fault.kind
            self._ledger.record("fault", index=taken.place, what=what, text=text, **facts)

    def _later(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.append(asyncio.create_task(work))

    async def kill(self, when: str, tool: str, args: Args) -> bool:
        if not (taken := self.take("kill", when, tool, args)):
            return False
        if taken.fault.after is not None:
            await self.idle()
            case = self._ledger.case
            if not any(case.has_args(effect, taken.fault.after) for effect in case.events("effect")):
                return False
        text = f"{_KILL_TEXTS[when]} {show_call(tool, args)}"
        self._kill(taken, text, unanswered={"tool": tool, "args": args})
        return True

    def _kill(self, taken: Taken, when: str, **facts: Any) -> None:
        for pid in self._ledger.running.values():
            kill_group(pid)
        self._killed.set()
        self.strike(taken, f"SIGKILL {when}", killed=list(self._ledger.running), **facts)

    async def fails(self, when: str, tool: str, args: Args) -> bool:
        if not (taken := self.take("fail", when, tool, args)):
            return False
        if self._has_barrier:
            await first_of(self.barrier.reached.wait(), self.idle())
        what = "and has no effect" if when == "before-effect" else "after its effect"
        self.strike(
            taken, f"{show_call(tool, args)} gets status 500 {what}", failed={"tool": tool, "args": args}
        )
        return True

    def drops_reply(self, tool: str, args: Args) -> bool:
        if taken := self.take("drop", "reply", tool, args):
            self.strike(
                taken, "the connection drops before the reply", unanswered={"tool": tool, "args": args}
            )
        return taken is not None

    def replied(self, tool: str, args: Args) -> None:
        self.withdraw("after-effect", tool, args)
        for key, value in (("kill", "after-reply"), *(("model", each) for each in _MODEL_FAULTS)):
            if taken := self.take(key, value, tool, args):
                self._due.append((taken, f"after {show_call(tool, args)}"))

    def withdraw(self, when: str, tool: str, args: Args) -> None:
        if taken := self.take("withdraw", when, tool, args):
            self.withdrawn.add(tool)
            self.strike(taken, f"the app switches `{tool}` off", withdrawn=tool)

    def denial_delivered(self) -> None:
        if taken := self.take("kill", "after-denial"):
            self._due.append((taken, "after the denial"))

    def _next_due(self, key: str, value: object = None) -> tuple[Taken, str] | None:
        due = (each for each in self._due if each[0].fault.kind == key)
        found = next((each for each in due if value in (None, getattr(each[0].fault, key))), None)
        if found:
            self._due.remove(found)
        return found

    def for_model(self, value: object) -> Taken | None:
        """The model's fault of this kind, if it is due."""
        due = self._next_due("model", value)
        return due[0] if due else self.take("model", value)

    @property
    def holds_answer(self) -> bool:
        return self._step is not None and self._step.event is not None

    def answer_barrier(self) -> AnswerBarrier | None:
        """Where the answer that was just played must wait, if anywhere."""

        async def wait(sent: int) -> None:
            where = f"after {sent} of its stream's events" if sent else "before any of it is sent"
            self._ledger.record("fault", text=f"the model's answer waits {where}")
            await self.barrier.wait()

        self._answers += 1
        step = self._step
        return (
            AnswerBarrier(step.event, wait)
            if step and step.event is not None and step.answer == self._answers
            else None
        )

    def fails_write(self, file: str) -> bool:
        if taken := self.take("store", "last"):
            self._due.append((taken, f"right after a write to {file}"))
        if taken := self.take("store", "fails"):
            self.strike(taken, f"a write to {file} fails")
        return taken is not None

    async def kills_after_write(self) -> bool:
        """Nothing outside can tell a kill right after a write from one before the process's next request."""
        if any(taken.fault.store for taken, _ in self._due):
            await self.idle()
            if due := self._next_due("store"):
                self._kill(*due)
            return True
        return False

    def unmet_write(self) -> int | None:
        """The number of a write that a fault is still waiting for."""
        waiting = (each.fault for each in self._fitting("store", None, {}) if not each.fault.optional)
        return next((fault.nth for fault in waiting), None)

    def kills_at_end(self) -> bool:
        """A run that a denial ends asks the model nothing more, so the kill comes as it ends."""
        if due := self._next_due("kill", "after-denial"):
            self._kill(due[0], f"as the run ends {due[1]}")
        return due is not None

    async def before_model_answers(self) -> bool:
        """True when the worker was killed."""
        if due := self._next_due("kill"):
            self._kill(due[0], f"at the first request to the model {due[1]}")
            return True
        if any(each.kill or each.store or each.model for each in self._waiting.values()):
            # The oracle takes a step for finished once the model has answered, also in another branch.
            latest = self._ledger.case.placed("own-effect", "model", "aside")[-1:]
            if any(event["kind"] == "own-effect" for _, event in latest):
                await self.idle()
        if taken := self.take("kill", "at-request"):
            self._kill(taken, f"at request {taken.fault.nth} to the model")
            return True
        if (taken := self.take("hold", "storage")) and (
            held := await asyncio.to_thread(hold_writes, self._state)
        ):
            self.strike(taken, "writes to the state store are held back")

            async def release() -> None:
                with held:
                    await first_of(self._killed.wait(), self.idle(MAX_HOLD_SECONDS))

            self._later(release())
        return False

    async def before_tool_runs(self) -> None:
        """The oracle tells a replayed step from a loop by whether it precedes a control's first approved call."""
        case = self._ledger.case
        if not case.events("own-effect") or case.contract["variant"] != "control":
            return
        asked = case.placed("approver")
        if asked and not any(place > asked[0][0] for place, _ in case.placed("attempt")):
            await self.idle()

    async def before_approver_answers(self) -> None:
        if taken := self.take("hold", "approver"):
            self.strike(taken, "the approver takes its time")
            await self.idle()

    async def holds_tool(self, tool: str, args: Args) -> bool:
        """Wait at the barrier, if this call has one."""
        if not (taken := self.take("hold", "tool", tool, args)):
            return False
        self.strike(
            taken, f"{show_call(tool, args)} waits at a barrier", waiting={"tool": tool, "args": args}
        )
        await self.barrier.wait()
        return True

    async def _stuck(self) -> None:
        await asyncio.sleep(self._deadline)
        await self.idle()
