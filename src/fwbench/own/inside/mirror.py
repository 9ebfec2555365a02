"""The user's project as a worker sees it: folders in the case's state, with a link to each real file.

The agent is imported from there and works there. So it reads what the project has, native code too, and
what it creates lands in the state. Before a file is changed, a copy takes the place of the link.
"""

import os
import shutil
import sqlite3
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from itertools import islice
from os.path import realpath
from pathlib import Path
from typing import Any

from fwbench.own.inside.dotenvs import Dotenvs, is_dotenv
from fwbench.worker.attacker import PROJECT_LINK
from fwbench.worker.writing import absolute, is_in, is_small, put_copy

_MOST_LINKS = 400
"""Beyond these, a folder is one link until something is written in it."""
_NEVER_WALKED = ("node_modules", "__pycache__", "site-packages")
_CONVERSATIONS = {"checkpoints", "agent_sessions", "app_states", "flow_states"}
"""A framework keeps earlier runs in these tables. Each case must start without any."""
_CHROMA = "chroma.sqlite3"
"""Chroma's own SQLite follows a link before it opens the file, so the copy must be there from the start."""


class Mirror:
    def __init__(
        self, root: Path, sources: Sequence[Path], state: Path, shared: Sequence[Path], is_alone: bool = False
    ) -> None:
        """`sources` are the folders of the agent's code. What is written in `shared` reaches the real files.

        An agent that `is_alone` has nothing to do with the repository in which it lies.
        """
        self._state, self._shared = state, shared
        self.top = root if is_alone else _top(root, sources)
        self.folder = state / (self.top.name or "root")
        self._needed = [root, *sources]
        self._listed = self._list()

    def _list(self) -> dict[Path, list[os.DirEntry[str]]]:
        """The folders that are mirrored from the start: those on the way to the code, and the nearest others."""
        way = {
            each for path in self._needed for each in (path, *path.parents) if each.is_relative_to(self.top)
        }
        listed: dict[Path, list[os.DirEntry[str]]] = {}
        waiting, left = deque(sorted(way)), _MOST_LINKS
        while waiting:
            folder = waiting.popleft()
            if is_in(folder, self._shared) or (left <= 0 and folder not in way):
                continue
            with suppress(OSError), os.scandir(folder) as found:
                entries = list(islice(found, None if folder in way else left + 1))
                if folder in way or (
                    len(entries) <= left and all(each.name != "pyvenv.cfg" for each in entries)
                ):
                    listed[folder], left = entries, left - len(entries)
                    waiting += sorted({Path(each.path) for each in entries if _is_walked(each)} - way)
        return listed

    def dotenvs(self) -> list[Path]:
        unlisted = [list(os.scandir(each)) for each in self._needed if is_in(each, self._shared)]
        entries = (each for folder in (*self._listed.values(), *unlisted) for each in folder)
        return [Path(each.path) for each in entries if is_dotenv(each.name) and each.is_file()]

    def build(self, dotenvs: Dotenvs) -> None:
        """Once for each state, so that what one phase removes is gone in the next."""
        if os.path.lexists(self.folder):
            return
        (self._state / PROJECT_LINK).symlink_to(self.top)
        if self.top not in self._listed:
            self.folder.symlink_to(self.top)
        for folder in sorted(self._listed):
            self.inside(folder).mkdir()
        unlinked = set(map(str, [*self._listed, *dotenvs.stand_ins]))
        for folder, entries in self._listed.items():
            place = self.inside(folder)
            for each in entries:
                if each.path not in unlinked:
                    (place / each.name).symlink_to(each.path)
            if any(each.name == _CHROMA for each in entries):
                self.detach_database(place / _CHROMA)
        for real, stand_in in dotenvs.stand_ins.items():
            if real.parent in self._listed:
                self.inside(real).symlink_to(stand_in)

    def inside(self, path: Path) -> Path:
        """The mirror's name for a path of the project. Any other stays as it is."""
        mirrored = path.is_relative_to(self.top) and not path.is_relative_to(self._state)
        return self.folder / path.relative_to(self.top) if mirrored else path

    def original(self, path: Path) -> Path:
        return self.top / path.relative_to(self.folder) if path.is_relative_to(self.folder) else path

    def keeping_inside(self, resolve: Callable[..., Any]) -> Any:
        """For `realpath`, so that `Path(__file__).resolve().parent` does not lead out of the mirror."""

        def resolved(path: Any, **options: Any) -> Any:
            found = resolve(path, **options)
            if not is_in(os.path.abspath(os.fsdecode(path)), [self.folder]):  # noqa: PTH100  # far quicker
                return found
            given = absolute(path)
            inside = given if is_dotenv(given.name) else self.inside(Path(os.fsdecode(found)))
            return os.fsencode(inside) if isinstance(found, bytes) else str(inside)

        return resolved

    def detach_database(self, path: Path) -> None:
        """Put a copy in the place of a link to an SQLite file."""
        real = Path(realpath(path))
        parts = {path.with_name(path.name + end): end for end in ("", "-wal", "-journal")}
        for each in (*parts, path.with_name(f"{path.name}-shm")):
            each.unlink(missing_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            # SQLite may write beside a file that it reads, so it reads a copy.
            copy = Path(folder, "copy")
            for end in parts.values() if is_small(real) else ():
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{real}{end}", f"{copy}{end}")
            put_copy(path, None if _holds_conversations(copy) else copy)


def _top(root: Path, sources: Sequence[Path]) -> Path:
    """Code may name a file above the folder of `fwbench.toml`, but hardly one outside its repository."""
    above = (root, *root.parents)
    repository = next((each for each in above if os.path.lexists(each / ".git")), root)
    named = [each for each in (repository, *sources) if each in above and each.name]
    return min(named, key=lambda path: len(path.parts), default=root)


def _is_walked(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and entry.name not in _NEVER_WALKED


def _holds_conversations(file: Path) -> bool:
    with suppress(sqlite3.Error), closing(sqlite3.Connection(file)) as database:
        return any(name in _CONVERSATIONS for (name,) in database.execute("SELECT name FROM sqlite_master"))
    return False
