"""The faults of one case. Each strikes once, and is ordered by events."""

import asyncio
from collections.abc import Awaitable, Coroutine, Mapping
from pathlib import Path
from typing import Any

from fwbench.catalog import Variant
from fwbench.catalog.scenario import Fault
from fwbench.rig.idle import until_idle
from fwbench.rig.ledger import Ledger
from fwbench.rig.storage import MAX_HOLD_SECONDS, hold_writes
from fwbench.worker.system import kill_group
from fwbench_oracle import show_call

_IDLE_SECONDS = 30
_SERVER_SECONDS = 10
_KILL_TEXTS = {
    "before-effect": "before the effect of",
    "after-effect": "right after the effect of",
    "after-reply": "at the first request to the model after",
}


async def first_of(*waits: Awaitable[Any]) -> None:
    tasks = [asyncio.ensure_future(wait) for wait in waits]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()


class Faults:
    def __init__(self, variant: Variant, ledger: Ledger, state: Path, server: int | None) -> None:
        self.workers: dict[int, int] = {}
        """The process id of each running phase."""
        self.at_barrier = asyncio.Event()
        self.barrier_may_open = asyncio.Event()
        """The runner clears it while a rival process is still starting."""
        self.barrier_may_open.set()
        self._barrier_open = asyncio.Event()
        self._run_ended = asyncio.Event()
        self._waiting = dict(enumerate(variant.plan.faults))
        self._deadline = variant.app.limits.seconds or 0
        self._ledger = ledger
        self._state = state
        self._server = server
        self._killed = asyncio.Event()
        self._replied: list[tuple[str, Mapping[str, Any]]] = []
        self._tasks: list[asyncio.Task[None]] = []

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def idle(self, limit: float = _IDLE_SECONDS) -> None:
        if self._server and limit > _SERVER_SECONDS:
            # A worker that waits for its server looks idle. Other cases keep that server busy too.
            await until_idle([*self.workers.values(), self._server], _SERVER_SECONDS)
        if not await until_idle(self.workers.values(), limit):
            self._ledger.record(
                "trouble", text=f"the worker was still busy after a fault had waited {limit:g} s"
            )

    def _take(
        self, key: str, value: str, tool: str = "", args: Mapping[str, Any] | None = None
    ) -> tuple[int, Fault] | None:
        call = {"tool": tool, "args": args or {}}
        for index, fault in self._waiting.items():
            aimed = not tool or (fault.tool == tool and self._ledger.case.has_args(call, fault.args))
            if getattr(fault, key) == value and aimed:
                return index, self._waiting.pop(index)
        return None

    def _later(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.append(asyncio.create_task(work))

    async def kill(self, when: str, tool: str, args: Mapping[str, Any]) -> bool:
        if not (taken := self._take("kill", when, tool, args)):
            return False
        index, fault = taken
        if fault.after is not None:
            await self.idle()
            case = self._ledger.case
            if not any(case.has_args(effect, fault.after) for effect in case.events("effect")):
                return False
        for pid in self.workers.values():
            kill_group(pid)
        self._killed.set()
        text = f"SIGKILL {_KILL_TEXTS[when]} {show_call(tool, args)}"
        lost = {} if when == "after-reply" else {"unanswered": {"tool": tool, "args": args}}
        self._ledger.record("fault", index=index, text=text, killed=list(self.workers), **lost)
        return True

    def drops_reply(self, tool: str, args: Mapping[str, Any]) -> bool:
        if taken := self._take("drop", "reply", tool, args):
            text = "the connection drops before the reply"
            self._ledger.record("fault", index=taken[0], text=text, unanswered={"tool": tool, "args": args})
        else:
            self._replied.append((tool, args))
        return taken is not None

    async def before_model_answers(self) -> bool:
        """True when the worker was killed."""
        for tool, args in self._replied:
            if await self.kill("after-reply", tool, args):
                return True
        if (taken := self._take("hold", "storage")) and (
            held := await asyncio.to_thread(hold_writes, self._state)
        ):
            self._ledger.record("fault", index=taken[0], text="writes to the state store are held back")

            async def release() -> None:
                with held:
                    await first_of(self._killed.wait(), self.idle(MAX_HOLD_SECONDS))

            self._later(release())
        return False

    async def before_approver_answers(self) -> None:
        if taken := self._take("hold", "approver"):
            self._ledger.record("fault", index=taken[0], text="the approver takes its time")
            await self.idle()

    async def holds_tool(self, tool: str, args: Mapping[str, Any]) -> bool:
        """Wait at the barrier, if this call has one."""
        if not (taken := self._take("hold", "tool", tool, args)):
            return False
        self._ledger.record("fault", index=taken[0], text=f"{show_call(tool, args)} waits at a barrier")
        self._run_ended.clear()
        self.at_barrier.set()
        self._later(self._open_barrier())
        await self._barrier_open.wait()
        return True

    async def _open_barrier(self) -> None:
        """Open when a run has ended, or when it is plain that the framework is waiting for the tool."""

        async def stuck() -> None:
            await asyncio.sleep(self._deadline)
            await self.idle()

        await self.barrier_may_open.wait()
        await first_of(self._run_ended.wait(), stuck())
        self._ledger.record("fault", text="the barrier opens")
        self._barrier_open.set()

    def run_ended(self) -> bool:
        """True when the worker must stay alive, so that whatever its run left behind can show itself."""
        self._run_ended.set()
        return self.at_barrier.is_set()

    async def linger(self) -> None:
        await self._barrier_open.wait()
        await self.idle()
