"""One event loop for the life of a worker, as a server would have.

`asyncio.run` would hide what a cancelled run leaves behind: it cancels stray tasks and waits for threads
before it returns.
"""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
_loop: asyncio.AbstractEventLoop | None = None
_task: "asyncio.Future[Any] | None" = None


def run_async(work: Awaitable[T]) -> T:
    """Run a coroutine to its end, and leave the loop and everything else on it alive."""
    global _loop, _task
    if _loop is None:
        _loop = asyncio.new_event_loop()
        asyncio.set_event_loop(_loop)
    _task = task = asyncio.ensure_future(work, loop=_loop)
    return _loop.run_until_complete(task)


def cancel_async(how: Callable[[], object] | None = None) -> None:
    """From another thread, call `how` on the loop; by default, cancel the task that `run_async` is running."""
    if _loop is None or _task is None:
        raise RuntimeError("`run_async` is not running")
    _loop.call_soon_threadsafe(how or _task.cancel)


def adopt(running: asyncio.AbstractEventLoop) -> None:
    """The loop of a server in another thread is the one on which runs leave work behind."""
    global _loop
    _loop = running


def stay_alive(wait: Callable[[], object]) -> None:
    """Block in `wait` while the tasks that a run left behind go on."""
    if _loop is None or _loop.is_running():
        wait()
    else:
        _loop.run_until_complete(_loop.run_in_executor(None, wait))


def sleep(seconds: float) -> None:
    """Let the tasks that a run left behind go on for so long."""
    if _loop is None or _loop.is_closed() or _loop.is_running():
        time.sleep(seconds)
    else:
        _loop.run_until_complete(asyncio.sleep(seconds))


def tasks() -> set["asyncio.Task[Any]"]:
    return asyncio.all_tasks(_loop) if _loop else set()


def has_timers(ignored: Iterable["asyncio.Task[Any]"] = ()) -> bool:
    """Whether a callback is waiting, other than to wake an `ignored` task. asyncio has no public way to ask."""
    theirs = {id(each) for task in ignored for each in (task, getattr(task, "_fut_waiter", None) or task)}

    def wakes(handle: Any) -> list[object]:
        owner = getattr(handle._callback, "__self__", None)  # a task, or a time-out that will cancel one
        return [owner, *handle._args, *(getattr(owner, name, None) for name in ("_task", "_host_task"))]

    handles = [*getattr(_loop, "_ready", ()), *getattr(_loop, "_scheduled", ())]
    live = [each for each in handles if not each.cancelled() and not _tidies_a_pool(each._callback)]
    busy = asyncio.current_task(_loop) if _loop else None
    return bool(busy and id(busy) not in theirs) or any(
        theirs.isdisjoint(map(id, wakes(each))) for each in live
    )


def _tidies_a_pool(callback: object) -> bool:
    """aiohttp, which LiteLLM and Gemini's client use, closes idle connections on timers that may never end. It also
    keeps the time-outs of a request that is over or broke off, though no task waits for that any more."""
    if (helpers := sys.modules.get("aiohttp.helpers")) is None:
        return False
    if isinstance(owner := getattr(callback, "__self__", None), helpers.TimeoutHandle):
        return not any(getattr(notify.__self__, "_tasks", True) for notify, *_ in owner._callbacks)
    if isinstance(owner, getattr(sys.modules.get("aiohttp.client_proto"), "ResponseHandler", ())):
        return not any(getattr(each, "_waiter", None) for each in (owner, getattr(owner, "_payload", None)))
    return callback is helpers._weakref_handle
