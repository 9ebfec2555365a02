"""The harness's end of a parent process: starting workers and learning how they ended."""

import asyncio
import itertools
import json
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fwbench.runner import surroundings
from fwbench.runner.redaction import Secrets
from fwbench.worker import system
from fwbench.worker.provisions import Provisions

_BOOT = Path(system.__file__).with_name("boot.py")
START_SECONDS = 300
"""A first import also compiles bytecode, perhaps on a busy machine."""
_ANSWER_SECONDS = 10
_KEPT_OUTPUT_BYTES = 1 << 20


class ParentDied(Exception):
    pass


@dataclass(frozen=True)
class Launch:
    """How to start the parent of one configuration."""

    python: Path
    source: str
    config: str
    isolation: str
    root: Path
    bytecode: Path | None = None
    """Where bytecode goes when the virtualenv is not ours to write to."""
    trunk: "Trunk | None" = None
    """Where to fork the parent from, so that it need not import the framework again."""
    provisions: Provisions | None = None
    """For a user's own agent."""
    stays: bool = False
    """A worker does every phase of its case until it is killed, as a server that keeps its runs in memory must."""

    @property
    def secrets(self) -> Secrets:
        return Secrets(self.provisions.passed.values() if self.provisions else ())


@dataclass
class Process:
    output: Path
    pid: "asyncio.Future[int | None]" = field(default_factory=asyncio.Future)
    exit: "asyncio.Future[int | None]" = field(default_factory=asyncio.Future)
    """Both are None when the parent died first."""


def last_line(output: Path) -> str:
    lines = output.read_bytes()[-2000:].decode(errors="replace").strip().splitlines()
    return lines[-1] if lines else "no output"


class _Parent(ABC):
    """Starts its process on first use, and again if it dies."""

    def __init__(self, launch: Launch) -> None:
        self.isolation = launch.isolation
        """`cold` also when the parent found that it could not fork."""
        self.stays = launch.stays
        self._launch = launch
        self._pid: int | None = None
        self._ended: asyncio.Future[Any] | None = None
        self._requests: asyncio.StreamWriter | None = None
        self._unheard: tuple[asyncio.StreamReader, Path] | None = None
        """The answers and the folder of a process whose greeting has not been awaited yet."""
        self._listener: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()
        self._running: dict[int, Process] = {}
        self._ids = itertools.count()

    async def launch(self) -> None:
        """Let the import begin ahead of the first use, which reports any failure."""
        async with self._starting:
            with suppress(ParentDied):
                self._unheard = await self._create()

    async def aclose(self) -> None:
        if self._requests is None:
            return
        with suppress(OSError):
            self._requests.write_eof()
        if self._listener is None:
            self._kill()
        else:
            await self._answered(self._listener)
        if self._ended:
            await asyncio.wait([self._ended])
        self._requests.close()
        self._pid = self._ended = self._requests = self._listener = self._unheard = None

    async def _answered(self, answer: "asyncio.Future[Any]") -> None:
        """A parent that does not answer is stuck, and is killed."""
        if not (await asyncio.wait([answer], timeout=_ANSWER_SECONDS))[0]:
            self._kill()
            await asyncio.wait([answer])

    def _kill(self) -> None:
        if self._pid and self._ended and not self._ended.done():
            system.kill_group(self._pid)

    async def _ready(self) -> asyncio.StreamWriter:
        async with self._starting:
            if self._listener is None or self._listener.done():
                await self._start()
        assert self._requests is not None
        return self._requests

    async def _spawn(
        self, folder: Path, request: Mapping[str, Any], send: Callable[[bytes], object]
    ) -> Process:
        number = next(self._ids)
        process = Process(folder / "output.txt")
        message = {**request, "id": number, "cwd": str(folder / "home"), "output": str(process.output)}
        send(json.dumps(message).encode() + b"\n")
        self._running[number] = process
        await self._answered(process.pid)
        await _known(process.pid)
        return process

    async def _create(self) -> tuple[asyncio.StreamReader, Path]:
        await self.aclose()
        folder = surroundings.new_folder(self._launch.root)
        ours, theirs = socket.socketpair()
        with theirs:
            answers, self._requests = await asyncio.open_unix_connection(sock=ours)
            await self._begin(folder, theirs)
        return answers, folder

    async def _start(self) -> None:
        (answers, folder), self._unheard = self._unheard or await self._create(), None
        try:
            greeting = await asyncio.wait_for(answers.readline(), START_SECONDS)
            self.isolation = json.loads(greeting)["isolation"]
        except TimeoutError:
            raise ParentDied(f"the import took more than {START_SECONDS} s") from None
        except ValueError:
            log = last_line(folder / "output.txt")
            raise ParentDied(f"the interpreter did not start a worker: {log}") from None
        self._listener = asyncio.create_task(self._listen(answers))

    @abstractmethod
    async def _begin(self, folder: Path, channel: socket.socket) -> None:
        """Create the process, with `channel` as its standard input."""

    async def _execute(self, folder: Path, channel: socket.socket, *arguments: str) -> None:
        launch = self._launch
        environment = surroundings.base_environment(launch.python, launch.root)
        environment |= surroundings.private_environment(folder)
        environment |= launch.provisions.as_environment() if launch.provisions else {}
        bytecode = ["-X", f"pycache_prefix={launch.bytecode}"] if launch.bytecode else []
        with (folder / "output.txt").open("ab") as output:
            try:
                process = await asyncio.create_subprocess_exec(
                    *[str(launch.python), "-I", "-u", "-X", "utf8", *bytecode, str(_BOOT), *arguments],
                    stdin=channel.fileno(),
                    stdout=output,
                    stderr=output,
                    cwd=folder / "home",
                    env=environment,
                    start_new_session=True,
                )
            except OSError as error:
                raise ParentDied(f"the interpreter did not start: {error.strerror}") from None
        self._pid, self._ended = process.pid, asyncio.create_task(process.wait())

    async def _listen(self, answers: asyncio.StreamReader) -> None:
        with suppress(ValueError, KeyError, ConnectionError):
            async for line in answers:
                answer = json.loads(line)
                if "pid" in answer:
                    self._running[answer["id"]].pid.set_result(answer["pid"])
                    continue
                process = self._running.pop(answer["id"])
                process.exit.set_result(answer["exit"])
                if not process.pid.done():
                    process.pid.set_result(None)
        for process in self._running.values():
            if not process.pid.done():
                process.pid.set_result(None)
            elif pid := process.pid.result():
                system.kill_group(pid)
            process.exit.set_result(None)
        self._running.clear()


class Trunk(_Parent):
    """Imports an environment's framework once, and forks the parent of each configuration."""

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.forked: set[str] = set()
        """The configurations that have had a parent from it."""

    async def can_fork(self) -> bool:
        """Starts it if need be. Once it has failed to start or found a thread, parents start on their own."""
        if self.isolation == "fork":
            try:
                await self._ready()
            except ParentDied:
                self.isolation = "cold"
        return self.isolation == "fork"

    async def fork(self, folder: Path, config: str, channel: socket.socket) -> Process:
        self.forked.add(config)
        requests = await self._ready()

        def send(message: bytes) -> None:
            # A stream cannot carry a descriptor. Nothing else writes to this one, so no bytes are overtaken.
            with suppress(ConnectionError), requests.get_extra_info("socket").dup() as raw:
                socket.send_fds(raw, [message], [channel.fileno()])

        environment = surroundings.private_environment(folder)
        return await self._spawn(folder, {"config": config, "environment": environment}, send)

    async def _begin(self, folder: Path, channel: socket.socket) -> None:
        await self._execute(folder, channel, "trunk", self._launch.source, self._launch.config)


class Workers(_Parent):
    """The parent of one configuration's workers."""

    async def run_job(self, folder: Path, job: Mapping[str, Any]) -> Process:
        environment = surroundings.private_environment(folder)
        (folder / "brief.json").write_text(json.dumps(job))
        request = {"job": str(folder / "brief.json"), "environment": environment}
        return await self._spawn(folder, request, (await self._ready()).write)

    async def run_command(
        self, folder: Path, command: Sequence[str], environment: Mapping[str, str]
    ) -> Process:
        environment = {**surroundings.private_environment(folder), **environment}
        request = {"command": command, "environment": environment}
        return await self._spawn(folder, request, (await self._ready()).write)

    async def wait(self, process: Process, seconds: float) -> int | None:
        """The exit code, or None when the time ran out and the process was killed."""
        in_time, _ = await asyncio.wait([process.exit], timeout=seconds)
        if not in_time:
            system.kill_group(await _known(process.pid))
            await self._answered(process.exit)
        code = await _known(process.exit)
        with process.output.open("ab") as output:
            output.truncate(min(output.tell(), _KEPT_OUTPUT_BYTES))
        return code if in_time else None

    async def _begin(self, folder: Path, channel: socket.socket) -> None:
        launch, trunk = self._launch, self._launch.trunk
        # A second parent follows a death. It starts on its own, out of reach of other configurations' workers.
        first = trunk is not None and launch.config not in trunk.forked
        if trunk and first and self.isolation == "fork" and await trunk.can_fork():
            process = await trunk.fork(folder, launch.config, channel)
            self._pid, self._ended = process.pid.result(), process.exit
        else:
            await self._execute(folder, channel, "parent", launch.source, launch.config, self.isolation)


async def _known(value: "asyncio.Future[int | None]") -> int:
    if (found := await asyncio.shield(value)) is None:
        raise ParentDied("the worker's parent process died")
    return found
