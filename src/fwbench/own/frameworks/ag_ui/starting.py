"""Starting a user's server, and waiting until it listens. It ends with the worker's process group."""

import asyncio
import os
import re
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from fwbench.own.inside.patching import around
from fwbench.worker import loop, pending, system
from fwbench.worker.protocol import AgentProblem
from fwbench.worker.provisions import provisions

_LOOPBACK = "127.0.0.1"
_ONE_PROCESS = (
    "it must listen on `{port}` in one process, with no reloader or workers. `server.timeout` gives it longer"
)
_RUN_IT = "run `server.command` yourself; a worker has only the variables under `[env]`"
_END_OF_TRACEBACK = re.compile(r'^  File ".*\n(?: .*\n)*(\S.*)', re.MULTILINE)
_ERROR = re.compile(r"^.*error\b.*:.*", re.IGNORECASE | re.MULTILINE)


def reserved_port() -> socket.socket:
    """While this is bound, Linux gives its port to nobody but a server that asks for it by number."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((_LOOPBACK if sys.platform == "linux" else "0.0.0.0", 0))
    return holder


def _command(server: Mapping[str, Any], port: int) -> list[str]:
    os.environ.update(HOST=_LOOPBACK, PORT=str(port))
    return [word.replace("{port}", str(port)) for word in server["command"]]


def as_a_program(server: Mapping[str, Any], port: int) -> None:
    program, *arguments = _command(server, port)
    os.environ["PATH"] = os.pathsep.join([*server["folders"], os.environ["PATH"]])
    os.environ.setdefault("NODE_COMPILE_CACHE", provisions().bytecode)
    system.holds_a_server = True
    try:
        process = subprocess.Popen([program, *arguments])
    except OSError as error:
        raise AgentProblem(f"`{program}` did not start: {error.strerror}", _RUN_IT) from None
    deadline = time.monotonic() + server["timeout"]
    while not _accepts(port):
        if (status := process.poll()) is not None:
            raise _ended(status)
        if time.monotonic() > deadline:
            raise _late(server, "it must listen on `{port}` of 127.0.0.1. `server.timeout` gives it longer")
        time.sleep(0.03)


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_LOOPBACK, port)) == 0


def in_this_process(server: Mapping[str, Any], port: int) -> None:
    """In a thread, so that its tools are replaced. The caller has an error of its code to explain."""
    command = _command(server, port)
    listening: Future[asyncio.AbstractEventLoop | None] = Future()
    _watch_sockets(port, listening)
    sys.modules["uvloop"] = None  # type: ignore[assignment]  # its sockets and timers would be out of sight
    # Only the main thread may handle signals, and none is sent to the server.
    around(signal, "signal")(lambda *_: signal.SIG_DFL)
    around(signal, "set_wakeup_fd")(lambda *_, **__: -1)

    def serve() -> None:
        try:
            _run(command)
            raise SystemExit(0)
        except BaseException as error:
            if listening.done():
                raise
            listening.set_exception(_ended(error.code) if isinstance(error, SystemExit) else error)

    threading.Thread(target=serve, name=pending.OWN_THREAD, daemon=True).start()
    if not wait([listening], server["timeout"]).done:
        raise _late(server, _ONE_PROCESS)
    if running := listening.result():
        loop.adopt(running)


def _watch_sockets(port: int, listening: "Future[asyncio.AbstractEventLoop | None]") -> None:
    @around(socket.socket, "bind")
    def binding(bind: Callable[..., None], listener: socket.socket, address: Any) -> None:
        """Nobody else is to reach it, whatever host it names."""
        if address[1:2] == (port,):
            address = (_LOOPBACK if listener.family == socket.AF_INET else "::1", port)
        bind(listener, address)

    @around(socket.socket, "listen")
    def listens(listen: Callable[..., None], listener: socket.socket, *backlog: int) -> None:
        listen(listener, *backlog)
        if listener.getsockname() == (_LOOPBACK, port) and not listening.done():
            listening.set_result(asyncio._get_running_loop())


def _run(command: list[str]) -> None:
    """As the interpreter or the shell would."""
    if re.fullmatch(r"python[\d.]*", Path(command[0]).name) and command[1:]:
        command = command[1:]
    elif (script := Path(sys.executable).with_name(Path(command[0]).name)).is_file():
        command = [str(script), *command[1:]]
    elif not command[0].endswith(".py"):
        command = ["-m", *command]
    if command[0] == "-m" and command[1:]:
        sys.argv = command[1:]
        runpy.run_module(command[1], run_name="__main__", alter_sys=True)
    elif command[0].endswith(".py"):
        sys.argv, file = command, Path(command[0]).absolute()
        spec = spec_from_file_location("__main__", file)
        assert spec is not None and spec.loader is not None
        sys.path.insert(0, str(file.parent))
        # Under its own name too, by which the user's file names its functions.
        sys.modules["__main__"] = sys.modules[file.stem] = main = module_from_spec(spec)
        spec.loader.exec_module(main)
    else:
        sys.argv = command
        runpy.run_path(command[0], run_name="__main__")


def _ended(status: object) -> AgentProblem:
    return AgentProblem(f"the server ended with status {status} before it listened: {_last_words()}", _RUN_IT)


def _late(server: Mapping[str, Any], hint: str) -> AgentProblem:
    return AgentProblem(f"the server did not listen within {server['timeout']:g} s: {_last_words()}", hint)


def _last_words() -> str:
    """Of its output, the lines that are likeliest to say why. Uvicorn's last error says only that it gave up."""
    output = Path(os.environ["TMPDIR"]).with_name("output.txt")
    text = output.read_bytes()[-4000:].decode(errors="replace").strip()
    lines = [*_END_OF_TRACEBACK.findall(text)[-1:], *_ERROR.findall(text)[-1:]] or text.splitlines()[-1:]
    return " … ".join(dict.fromkeys(each.strip()[:300] for each in lines)) or "it printed nothing"
