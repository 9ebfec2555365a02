"""Building an environment's virtualenv, or finding it already built."""

import hashlib
import os
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from fwbench.envs import cache
from fwbench.envs.inspection import mismatch
from fwbench.envs.installer import InstallError, run_uv
from fwbench.envs.kinds import KINDS
from fwbench.envs.spec import Spec
from fwbench.errors import UserError


@dataclass(frozen=True)
class Venv:
    """A built virtualenv. Nothing removes it between `build` and the end of its `with` block."""

    python: Path
    commit: str | None
    """Of a bundled package or of a checkout. None for a release."""
    dirty: bool
    _entry: cache.Entry = field(repr=False)
    _hold: cache.Hold = field(repr=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hold.release()
        cache.prune(self._entry)


def build(spec: Spec, python: Path) -> Venv:
    """Blocks until the virtualenv is whole. Safe to call from several threads and processes at once."""
    try:
        return _build(spec, python.resolve())
    except UserError as error:
        raise InstallError(_without_path(error)) from None
    except zipfile.BadZipFile:
        raise InstallError("the wheel is damaged") from None
    except OSError as error:
        raise InstallError(f"cannot build the virtualenv in the cache: {error.strerror}") from None


def _build(spec: Spec, python: Path) -> Venv:
    recipe = KINDS[spec.kind].recipe(spec)
    status = python.stat()
    interpreter = _digest(f"{python} {status.st_size} {status.st_mtime_ns}")
    entry = cache.Entry.of(spec.id, interpreter, _digest(recipe.contents))
    hold = entry.use()
    try:
        with entry.building():
            if entry.marker() is None or mismatch(entry.path, recipe.requirements, recipe.complete):
                entry.erase()
                run_uv("venv", "--no-project", "--python", python, entry.path)
                recipe.install(entry)
                if problem := mismatch(entry.path, recipe.requirements, recipe.complete):
                    raise InstallError(f"the environment is not what was asked for: {problem}")
                entry.mark_built(spec.pinned)
        entry.mark_used()
    except BaseException:
        hold.release()
        cache.prune(entry)
        raise
    return Venv(entry.python, *recipe.origin, entry, hold)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:10]


def _without_path(error: UserError) -> str:
    """Errors about a file open with its path, which a report must not hold."""
    message = error.message
    if message.startswith(os.sep):
        path, _, cause = message.partition(": ")
        message = f"{Path(path).name}: {cause}"
    return f"{message}; {error.hint}" if error.hint else message
