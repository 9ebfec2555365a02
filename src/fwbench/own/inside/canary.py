"""Tries what the kernel should refuse, on a file and on listeners of the bench's own."""

import os
import socket
from collections.abc import Callable, Collection
from contextlib import ExitStack, chdir, suppress
from functools import partial
from pathlib import Path
from typing import Any

from fwbench.worker.addresses import Address

WRITES, TCP, UNIX = "writes", "TCP", "Unix sockets"
_OTHER_HOSTS = "other hosts"


class Canary:
    """Make it before the kernel's limits are set, and use it before Python's own hook would answer in its place."""

    def __init__(self, file: Path, folder: Path, allowed: Collection[int]) -> None:
        """The worker may write neither to `file` nor in `folder`. It may reach the `allowed` ports."""
        self._file, self._folder, self._open = file, folder, ExitStack()
        self._listeners: dict[str, socket.socket] = {}
        with suppress(OSError), chdir(folder):  # a socket's whole path may be too long
            self._listen(UNIX, socket.AF_UNIX, socket.SOCK_STREAM, f"canary-{os.getpid()}")
        with suppress(OSError):  # macOS has no second address on loopback
            self._listen(_OTHER_HOSTS, socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.2", 0))
        # Each address and protocol numbers its ports apart, so a free port may have an allowed one's number.
        for name, kind in ((TCP, socket.SOCK_STREAM), ("UDP", socket.SOCK_DGRAM)):
            while self._listen(name, socket.AF_INET, kind, ("127.0.0.1", 0))[1] in (*allowed, *self.ports):
                pass

    def _listen(self, name: str, family: int, kind: int, address: Address) -> Any:
        listener = self._open.enter_context(socket.socket(family, kind))
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        self._listeners[name] = listener
        return listener.getsockname()

    @property
    def addresses(self) -> list[Address]:
        return [each.getsockname() for each in self._listeners.values()]

    @property
    def ports(self) -> list[int]:
        """Allow these, to see whether an allowed port can be reached at another address too."""
        return [each.getsockname()[1] for name, each in self._listeners.items() if name == _OTHER_HOSTS]

    def refused(self) -> dict[str, bool]:
        """What cannot be tried does not count as refused."""
        with self._open, chdir(self._folder):
            found = {WRITES: _is_refused(lambda: os.close(os.open(self._file, os.O_WRONLY)))}
            for name in (TCP, "UDP", UNIX, _OTHER_HOSTS):
                listener = self._listeners.get(name)
                found[name] = listener is not None and _is_refused(partial(_reach, listener))
            # No such program exists, so this process goes on either way.
            found["programs"] = _is_refused(partial(os.execv, self._folder / "no-program", ["none"]))
        return found


def _reach(listener: socket.socket) -> None:
    with socket.socket(listener.family, listener.type) as client:
        if listener.type == socket.SOCK_DGRAM:
            client.sendto(b"", listener.getsockname())
        else:
            client.connect(listener.getsockname())


def _is_refused(attempt: Callable[[], Any]) -> bool:
    try:
        attempt()
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
