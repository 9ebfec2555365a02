"""Process control. What needs Linux does nothing elsewhere."""

import ctypes
import os
import resource
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

MAX_FILE_BYTES = 64 << 20
_CHILD_GRACE_SECONDS = 3
_THREAD_GRACE_SECONDS = 1
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None

holds_a_server = False
"""Its children are then the server's, and end with its process group."""


def die_with_parent(how: signal.Signals) -> None:
    if _LIBC:
        _LIBC.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(how), 0, 0, 0)


def adopt_orphans() -> None:
    """Become the parent of every descendant that loses its own, so that none can slip away."""
    if _LIBC:
        _LIBC.prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)


def limit_files() -> None:
    """Have the kernel end this process if it floods its output or any other file."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit is already in force
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))


def thread_count() -> int:
    """Native threads count too, where the system lists them."""
    tasks = Path("/proc/self/task")
    return len(list(tasks.iterdir())) if tasks.is_dir() else threading.active_count()


def is_single_threaded() -> bool:
    """The system still lists a thread for a moment after it was joined."""
    deadline = time.monotonic() + _THREAD_GRACE_SECONDS
    while thread_count() > 1 and time.monotonic() < deadline:
        time.sleep(0.01)
    return thread_count() == 1


def children() -> set[int]:
    """The children of this process's main thread."""
    try:
        return set(map(int, Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()))
    except OSError:
        return set()


def has_lasting_children() -> bool:
    deadline = time.monotonic() + _CHILD_GRACE_SECONDS
    while time.monotonic() < deadline:
        try:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                time.sleep(0.02)
        except ChildProcessError:
            return False
    return True


def kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
