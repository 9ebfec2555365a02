"""The worker processes of one case."""

import asyncio
import secrets
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from fwbench.rig.barrier import first_of
from fwbench.rig.stage import Stage
from fwbench.runner.workers import Workers
from fwbench.worker.system import MAX_FILE_BYTES


class Processes:
    def __init__(
        self, stage: Stage, workers: Workers, folder: Path, brief: Mapping[str, Any], seconds: float
    ) -> None:
        self.count = 0
        self.is_one = workers.stays
        """One process does every phase, until it is killed."""
        self.brief = {**brief, "run_id": _run_id(), "watch": False, "stay": False, "cancellable": False}
        """What the next process is told."""
        self._stage, self._ledger = stage, stage.ledger
        self._workers, self._folder, self._seconds = workers, folder, seconds
        self._staying: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error and self._staying:
            self._staying.cancel()
            await asyncio.gather(self._staying, return_exceptions=True)
        else:
            await self._dismiss()

    @property
    def has_one_waiting(self) -> bool:
        return self._staying is not None

    def new_run(self, own_state: bool) -> None:
        self._ledger.run += 1
        self.brief["run_id"] = _run_id()
        if own_state and not self.is_one:
            state = self._folder / f"state-{self._ledger.run}"
            state.mkdir()
            self.brief["state"] = str(state)

    async def run(self, phase: Mapping[str, Any], same_process: bool = False) -> list[dict[str, Any]]:
        """Have a process do this phase, and return the events of its time."""
        if not (same_process or (self.is_one and self._staying)):
            await self._dismiss()
            self.count += 1
        first, brief = len(self._ledger.events), {**self.brief, **phase, "number": self.count}
        brief["stay"] |= self.is_one
        self._ledger.record("phase", process=self.count, **phase)
        self._stage.waits_for_more.clear()
        if self._staying:
            self._stage.more.put_nowait(brief)
        life, self._staying = self._staying or asyncio.create_task(self._live(brief)), None
        if brief["stay"]:
            self._staying = life
            await first_of(asyncio.wait([life]), self._stage.waits_for_more.wait())
        if life.done() or not brief["stay"]:
            self._staying = None
            await life
        return self._ledger.events[first:]

    async def _dismiss(self) -> None:
        if life := self._staying:
            self._staying = None
            self._stage.more.put_nowait({})
            await life

    async def _live(self, brief: Mapping[str, Any]) -> None:
        number, ledger = brief["number"], self._ledger
        process = await self._workers.run_job(self._folder / f"phase-{number}", brief)
        ledger.running[number] = process.pid.result() or 0
        try:
            code = await self._workers.wait(process, self._seconds)
        finally:
            del ledger.running[number]
        if code is None:
            ledger.record(
                "trouble", process=number, text=f"phase {number} took more than {self._seconds:g} s"
            )
        elif code == -signal.SIGXFSZ:
            text = f"phase {number} wrote more than {MAX_FILE_BYTES >> 20} MiB to one file"
            ledger.record("trouble", process=number, text=text)
        ledger.record("exit", process=number, code=-signal.SIGKILL if code is None else code)


def _run_id() -> str:
    return f"run-{secrets.token_hex(8)}"
