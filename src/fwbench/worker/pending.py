"""Waiting for the work that a run leaves behind: timers, tasks and threads, which a server would let go on."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Container, Iterator
from types import FrameType

from fwbench.worker import loop

_FIRST_PAUSE, _LONGEST_PAUSE = 0.001, 0.05
OWN_THREAD = "fwbench"
"""The name of a thread that belongs to the bench."""


def wait(seconds: float, activity: Callable[[], int], harmless: Container[str] = ()) -> list[str]:
    """What is still pending after `seconds`. `activity` returns a number that grows when the rig sees something."""
    deadline, pause, seen = time.monotonic() + seconds, _FIRST_PAUSE, None
    while _threads() or loop.tasks() or any(_pending(harmless)):
        loop.sleep(pause)
        if work := sorted(set(_pending(harmless))):
            if time.monotonic() > deadline:
                return work
            seen, pause = None, min(2 * pause, _LONGEST_PAUSE)
        # All are parked, but one may be about to get a reply, or to be woken by another.
        elif seen == (seen := activity()):
            break
    return []


def _threads() -> list[threading.Thread]:
    own = threading.current_thread()
    return [each for each in threading.enumerate() if each is not own and each.name != OWN_THREAD]


def _pending(harmless: Container[str]) -> Iterator[str]:
    """Names that are the same from one process to the next."""
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        yield "an alarm"
    tasks = {each: _name(each.get_coro()) for each in loop.tasks()}
    if loop.has_timers(ignored=[task for task, name in tasks.items() if name in harmless]):
        others = [f"the task {name}" for name in tasks.values() if name not in harmless]
        yield from others or ["a timer on the event loop"]
    for thread, name in _busy_threads():
        if name not in harmless:
            yield f"the {'timer' if isinstance(thread, threading.Timer) else 'thread'} {name}"


def under_way() -> list[str]:
    """The names of the tasks and threads that there are now, as `harmless` takes them."""
    return [*(_name(each.get_coro()) for each in loop.tasks()), *(name for _, name in _busy_threads())]


def _busy_threads() -> Iterator[tuple[threading.Thread, str]]:
    frames = sys._current_frames()
    for thread in _threads():
        if (frame := frames.get(thread.ident or 0)) and not _is_parked(frame):
            work = getattr(thread, "function", None) or getattr(thread, "_target", None)
            yield thread, _name(work or type(thread))


def _name(work: object) -> str:
    return str(getattr(work, "__qualname__", type(work).__qualname__))


def _is_parked(frame: FrameType) -> bool:
    """Whether the thread waits with no time limit, so that it does nothing more unless it is given work."""
    module, function = frame.f_globals.get("__name__"), frame.f_code.co_name
    if (module, function) == ("concurrent.futures.thread", "_worker"):
        return bool(frame.f_locals["work_queue"].empty()) and "work_item" not in frame.f_locals
    if (module, function) in (("threading", "wait"), ("threading", "join"), ("selectors", "select")):
        return frame.f_locals.get("timeout") in (None, -1)
    return False
