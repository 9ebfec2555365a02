"""Keeps a user's code away from their stores, services and keys.

The kernel holds the limits. Python's audit hook comes first, to say what was refused and which key allows it.
"""

import asyncio
import builtins
import hashlib
import io
import os
import sqlite3
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from itertools import takewhile
from os.path import realpath
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from fwbench.own.inside import bytecode, canary, kernel
from fwbench.own.inside.dotenvs import Dotenvs
from fwbench.own.inside.mirror import Mirror
from fwbench.own.inside.sources import is_users
from fwbench.worker import addresses, client, guard, writing
from fwbench.worker.protocol import AgentProblem
from fwbench.worker.provisions import VARIABLE, provisions

_NO_FILE = ("", ":memory:")
_PROGRAMS = {"subprocess.Popen": 0, "os.system": 0, "os.exec": 0, "os.posix_spawn": 0, "os.spawn": 1}
_ASK_THE_SYSTEM = ("platform", "ctypes.util", "uuid")
"""These start a program to learn about the machine, and do as well without."""
_TRACERS = ("agentops", "langfuse", "langsmith", "logfire", "mlflow", "wandb", "weave")
"""These ask git for the commit, to label their traces."""
# For each path that an event changes, its position and that of the descriptor which it may be relative to.
_CHANGES_NAME = {
    **dict.fromkeys(("os.remove", "os.rmdir"), ((0, 1),)),
    "os.mkdir": ((0, 2),),
    "os.rename": ((1, 3),),
    "os.link": ((1, 3),),
    "os.symlink": ((1, 2),),
}
_CHANGES_CONTENT = {
    **dict.fromkeys(("os.truncate", "sqlite3.connect"), ((0, None),)),
    **dict.fromkeys(("os.chmod", "os.rename", "os.link"), ((0, 2),)),
    **dict.fromkeys(("os.chown", "os.utime"), ((0, 3),)),
    **dict.fromkeys(("shutil.rmtree", "os.rmdir"), ((0, 1),)),
}
_SOCKETS = ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg")
_EVENTS = {"open", *_SOCKETS, *_PROGRAMS, *_CHANGES_NAME, *_CHANGES_CONTENT}
_SOCKET_PLACES = ("PGHOST", "MYSQL_UNIX_PORT")
"""A database's native driver looks there for its Unix socket."""
_CREDENTIALS = (
    *(".aws", ".azure", ".config", ".docker", ".gnupg", ".kube", ".ssh"),
    *(".env", ".git-credentials", ".netrc", ".npmrc", ".pgpass", ".pypirc"),
)
"""In the user's real home."""


class RunsAtImport(BaseException):
    """The user's module is about to run its agent. No `except Exception` of theirs stops it."""


class _Parked:
    """A run that never begins. The coroutine that waits for it keeps its `async with` blocks open."""

    def __init__(self, arrived: "asyncio.Future[None]") -> None:
        self._arrived = arrived

    def __await__(self) -> Any:
        if not self._arrived.done():
            self._arrived.set_result(None)
        return asyncio.Future().__await__()

    def __aiter__(self) -> "_Parked":
        return self

    __anext__ = __aenter__ = __aexit__ = __aiter__

    def __getattr__(self, _: str) -> Any:
        raise RunsAtImport


class Confinement:
    def __init__(
        self, settings: Mapping[str, Any], state: Path, port: int, own_ports: Collection[int] = ()
    ) -> None:
        """`port` is the rig's. The worker may open `own_ports`, and connect to them."""
        self._own_ports = own_ports
        self.importing = False
        """While it is set, the rig is out of reach too: the tools' bodies have not been replaced yet."""
        self.stopped_import = False
        self.about_to_run: tuple[Any, ...] = ()
        """The arguments of the entry point at which an import was stopped."""
        self.parking: asyncio.Future[None] | None = None
        """While a user's coroutine builds the agent: it gets its result when that comes to an entry point."""
        self.held: list[str] = []
        """What the canary was refused: writes, TCP, UDP, Unix sockets, other hosts, programs."""
        self.open: list[str] = []
        """The rest of those."""
        self._settings, self._state, self._port = settings, state.resolve(), port
        self._root = Path(settings["root"]).resolve()
        self._bench = threading.local()
        self._reported: set[str] = set()

        shared, stand_ins = list(map(Path, settings["writes"])), self._state.parent / "tmp" / self._state.name
        stand_ins.mkdir(parents=True, exist_ok=True)
        self._mirror = Mirror(self._root, _sources(settings), self._state, shared, "alone" in settings)
        real = self._mirror.dotenvs()
        self.dotenvs = Dotenvs(real, self._root, settings["env"], stand_ins)
        own = [os.environ["HOME"], os.environ["TMPDIR"], provisions().bytecode, sys.pycache_prefix]
        writable = [self._state, stand_ins, *(Path(each).resolve() for each in own if each), *shared]
        writable += [Path(wanted).parent] if (wanted := settings.get("mcp_wanted")) else []
        devices = [os.devnull, "/dev/shm", realpath("/dev/stdout")]
        self._writing = writing.Writing(
            [*map(str, writable), *devices], str(self._mirror.folder), settings["writes"]
        )
        self._limits = kernel.Limits(
            writing=self._writing,
            hidden=[*(each.resolve() for each in real), *_credentials([self._root, *writable])],
            reach=addresses.Reach([port, *own_ports, *settings["ports"]], list(map(str, writable))),
            programs=settings["programs"],
        )
        self._hidden = tuple(f"{each}/" for each in self._limits.hidden)

    def install(self) -> None:
        self._mirror.build(self.dotenvs)
        self._restrict()
        self._enter_mirror()
        if canary.UNIX in self.open and not self._settings["ports"]:
            os.environ.update(dict.fromkeys(_SOCKET_PLACES, str(self._state / "no-socket")))
        del os.environ[VARIABLE]
        os.environ.update(provisions().passed)
        guard.reporters.append(self._report)
        sys.addaudithook(self._check)

    def _restrict(self) -> None:
        ports = self._limits.reach.ports
        bird = canary.Canary(Path(provisions().forbidden_file), Path(os.environ["HOME"]).parent, ports)
        reach = replace(self._limits.reach, ports=[*ports, *bird.ports])
        kernel.restrict(
            replace(self._limits, reach=reach),
            next(iter(client.introduced_to), None),
            [*bird.addresses, provisions().forbidden_file],
        )
        for name, refused in bird.refused().items():
            (self.held if refused else self.open).append(name)
        gaps = [each for each in (canary.WRITES, canary.TCP) if each in self.open]
        if gaps and not self._settings.get("unconfined"):
            raise AgentProblem(
                f"this system cannot confine your agent ({' and '.join(gaps)} got through), so none of it was loaded",
                "use Linux with Landlock, or macOS. In a container that holds nothing of value, add `--unconfined`",
            )

    def _enter_mirror(self) -> None:
        mirror = self._mirror
        os.chdir(mirror.inside(self._root))
        installed = (sys.prefix, sys.base_prefix)
        for number, each in enumerate(sys.path):
            if each in self._settings["paths"] or not ("-packages" in each or each.startswith(installed)):
                sys.path[number] = str(mirror.inside(Path(each)))
        bytecode.divert(
            Path(provisions().bytecode), self._settings["agent"].split(":")[0].split(".")[0], mirror.original
        )
        os.path.realpath = mirror.keeping_inside(os.path.realpath)
        sqlite3.connect = sqlite3.dbapi2.connect = self._redirected(sqlite3.connect)
        builtins.open = io.open = self.dotenvs.hiding(io.open)
        # Now python-dotenv may do as it does in the app: search upward from its caller, and load what it finds.
        os.environ.pop("PYTHON_DOTENV_DISABLED", None)
        sys.modules["__main__"].__file__ = sys.argv[0]

    def outside(self, text: str) -> str:
        """With the user's own paths in place of the mirror's and of the worker's home."""
        text = text.replace(str(self._mirror.folder), str(self._mirror.top))
        return text.replace(os.environ["HOME"], provisions().home)

    def stop_import(self) -> None:
        if self.importing:
            self.stopped_import = True
            raise RunsAtImport

    def stop_import_at(self, owner: type, name: str) -> None:
        method = getattr(owner, name)

        @wraps(method)
        def stopping(*args: Any, **options: Any) -> Any:
            if self.importing:
                self.about_to_run = args
                if self.parking is not None:
                    self.stopped_import = True
                    return _Parked(self.parking)
            self.stop_import()
            return method(*args, **options)

        setattr(owner, name, stopping)

    @contextmanager
    def _unwatched(self) -> Iterator[None]:
        """For what the bench itself does in the agent's thread."""
        before, self._bench.busy = getattr(self._bench, "busy", False), True
        try:
            yield
        finally:
            self._bench.busy = before

    def _report(self, message: str) -> None:
        """At once, since the agent may swallow the error, and its process may be killed."""
        if client.introduced_to and message not in self._reported:
            self._reported.add(message)
            with self._unwatched():
                client.post(client.introduced_to[0], "doubt", {"text": message})

    def _redirected(self, connect: Callable[..., Any]) -> Any:
        """An SQLite file of the project is copied into the case's state. Any other has an empty twin there."""

        def redirected(database: Any, *args: Any, **options: Any) -> Any:
            name = os.fsdecode(database)
            address = urlsplit(name) if name.startswith("file:") else None
            if address:
                name = (
                    ":memory:" if parse_qs(address.query).get("mode") == ["memory"] else unquote(address.path)
                )
            if name not in _NO_FILE and not self._writing.allows(Path(realpath(name))):
                path = self._mirror.inside(writing.absolute(name))
                with self._unwatched():
                    if self._writing.open_way(path) and path.is_symlink():
                        self._mirror.detach_database(path)
                if self._writing.allows(Path(realpath(path))):
                    database = f"file:{quote(str(path))}?{address.query}" if address else str(path)
                else:
                    database = str(
                        self._state / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}-{path.name}"
                    )
            return connect(database, *args, **options)

        return redirected

    def _check(self, event: str, args: tuple[Any, ...]) -> None:
        if event not in _EVENTS or getattr(self._bench, "busy", False):
            return
        if event == "open":
            self._check_open(args[0], args[2])
        elif event in _PROGRAMS:
            self._check_program(args[_PROGRAMS[event]])
        elif event == "socket.bind":
            if isinstance(args[1], tuple) and args[1][1] not in (0, *self._own_ports):
                self.stop_import()  # the module ends by starting its server
                guard.refuse(
                    f"port {args[1][1]}", f"fwbench refused to open port {args[1][1]}; no key allows that"
                )
        elif event.startswith("socket."):
            self._check_address(args[1])
        elif event != "os.mkdir" or not os.path.lexists(args[0]):
            for path in _paths(_CHANGES_CONTENT.get(event, ()), args):
                self._before_change(path)
            for path in _paths(_CHANGES_NAME.get(event, ()), args):
                self._before_naming(path)

    def _check_open(self, path: Any, flags: int) -> None:
        if isinstance(path, int):
            return
        if flags & writing.FLAGS:
            self._before_change(path, copy=not flags & os.O_TRUNC)
        elif f"{(name := os.fsdecode(path))}/".startswith(self._hidden):
            guard.refuse(name, f"fwbench refused to read {name}; naming it in `writes` allows it")
        elif flags & os.O_NOFOLLOW:  # in the project it is no link
            with self._unwatched():
                self._writing.detach(path, True)

    def _before_change(self, path: Any, copy: bool = True) -> None:
        with self._unwatched():
            self._writing.detach(path, copy)
        self._require_writable(Path(realpath(os.fsdecode(path))))

    def _before_naming(self, path: Any) -> None:
        """Making or removing a name changes its folder, and not what a link of that name leads to."""
        with self._unwatched():
            self._writing.open_way(path)
        given = Path(os.fsdecode(path))
        self._require_writable(Path(realpath(given.parent), given.name))

    def _require_writable(self, path: Path) -> None:
        if message := self._writing.refusal(path):
            if writing.is_cache(path):
                raise PermissionError(message)
            guard.refuse(str(path), message)

    def _check_address(self, given: Any) -> None:
        if given is None:
            return  # the socket is connected already
        address = (
            (str(given[0]), given[1]) if isinstance(given, tuple) else os.fsdecode(given).replace("\0", "@")
        )
        if message := self._limits.reach.refusal(address):
            guard.refuse(addresses.shown(address), message)
        if isinstance(address, tuple) and address[1] == self._port:
            self.stop_import()

    def _check_program(self, program: Any) -> None:
        if not self._limits.programs:
            name = os.fsdecode(program)
            message = f"fwbench refused to start `{name}`; `programs = true` allows it"
            stack = (frame for frame, _ in traceback.walk_stack(None))
            frames = takewhile(lambda frame: not is_users(frame.f_code.co_filename), stack)
            modules = {str(each.f_globals.get("__name__")) for each in frames}
            for_traces = name == "git" and any(each.partition(".")[0] in _TRACERS for each in modules)
            if for_traces or not modules.isdisjoint(_ASK_THE_SYSTEM):
                raise PermissionError(message)
            guard.refuse(name, message)


def _paths(places: Iterable[tuple[int, int | None]], args: tuple[Any, ...]) -> Iterator[Any]:
    """One that is relative to a descriptor is left to the kernel."""
    for place, folder in places:
        relative = folder is not None and args[folder] not in (None, -1)
        if not (relative or isinstance(args[place], int) or args[place] in _NO_FILE):
            yield args[place]


def _sources(settings: Mapping[str, Any]) -> list[Path]:
    """The folders on the import path, and those of the agent's package in them."""
    names = settings["agent"].partition(":")[0].split(".")
    folders = (Path(each, *names[:depth]) for each in settings["paths"] for depth in range(len(names) + 1))
    return [each.resolve() for each in folders if each.is_dir()]


def _credentials(needed: Iterable[Path]) -> list[Path]:
    """But for a folder that holds the project, its Python, or a file that `pass_env` names."""
    named = [*sys.path, sys.base_prefix, __file__, *provisions().passed.values()]
    needed = [*needed, *(Path(realpath(each)) for each in named if each.startswith("/"))]
    found = (Path(provisions().home, name) for name in _CREDENTIALS)
    real = [each.resolve() for each in found if os.path.exists(each)]  # noqa: PTH110, which raises for a closed folder
    return [each for each in real if not any(writing.is_in(path, [each]) for path in needed)]
