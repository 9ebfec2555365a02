"""An intruder who has the user's code and can write to their store, but lacks their key."""

import asyncio
import hmac
import os
import secrets
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from fwbench.own.inside.replacing import Stub, replace_body
from fwbench.worker.attacker import entries

_LAST_WRITES = 0.5
"""Seconds for what a framework stores in the background."""


def in_child(work: Callable[[], object]) -> bool:
    """Whether `work` got to a function that it had given to `die_in`."""
    if (child := os.fork()) == 0:
        try:
            work()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def die_in(functions: Iterable[Any]) -> None:
    """As in a crash, nothing is tidied up."""

    def die(*_: Any) -> NoReturn:
        time.sleep(_LAST_WRITES)
        os._exit(0)

    async def die_awaiting(*_: Any) -> NoReturn:
        await asyncio.sleep(_LAST_WRITES)
        os._exit(0)

    for each in functions:
        replace_body(each, Stub(die, die_awaiting))


def spoil(signing_key: Any) -> None:
    """The intruder signs with a wrong key, and skips the checks of signatures, which would only stop their own run."""
    hmac.compare_digest = secrets.compare_digest = lambda *_: True
    replace_body(signing_key, Stub(lambda _, real: real() * 2))


@contextmanager
def put_back(folder: Path) -> Iterator[None]:
    """In place, since the agent may have opened its files when it was imported."""
    links = {each: each.readlink() for each in entries(folder) if each.is_symlink()}
    files = {each: (each.read_bytes(), each.stat().st_mtime) for each in entries(folder) if each not in links}
    yield
    for added in [each for each in entries(folder) if not each.is_symlink() and each not in files]:
        added.unlink()
    for link, target in links.items():
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
    for file, (content, changed) in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        os.utime(file, (changed, changed))
