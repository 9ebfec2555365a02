"""Brings what changed in the packaged history into a store that has grown by itself.

It is a merge of three: without the packaged history as it was, a wrong entry that was removed from it could not be
told from one that only the store has measured.
"""

import datetime
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from packaging.version import Version

from fwbench import envs
from fwbench.errors import UserError
from fwbench.files import same_file, write_files
from fwbench.releases import storing
from fwbench.releases.model import Entry, History, Line, Release, Stamp

__all__ = ["merged", "sync"]

_BASE = "packaged"
"""The store's folder for the packaged history as it was at the last merge."""
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


def sync(frameworks: Sequence[str], store: Path) -> list[str]:
    """Says what was done to each file."""
    if same_file(store, storing.packaged()):
        raise UserError(f"{store}: this is the packaged history", "give `--store` another folder")
    matrix = envs.load_matrix()
    for name in frameworks:
        matrix.framework(name)
    with storing.claim(store):
        return [
            f"{storing.path_of(store, name)}: {_sync(name, store)}"
            for name in frameworks or matrix.frameworks
            if storing.path_of(storing.packaged(), name).exists()
        ]


def _sync(framework: str, store: Path) -> str:
    paths = [storing.path_of(folder, framework) for folder in (store, store / _BASE)]
    stored, base = (storing.load(path) if path.exists() else None for path in paths)
    packaged = storing.load(storing.path_of(storing.packaged(), framework))
    if stored and base == packaged:
        return "the packaged history has not changed"
    result = merged(base, packaged, stored) if stored else packaged
    write_files({paths[0]: storing.dumps(result), paths[1]: storing.dumps(packaged)})
    return "set to the packaged history" if result == packaged else "merged with the packaged history"


def merged(base: History | None, packaged: History, stored: History) -> History:
    """`base` is the packaged history at the last merge."""
    if packaged.python != stored.python:  # Verdicts of two Pythons would show changes of their own.
        return packaged
    base = base or History(packaged.framework, packaged.python, packaged.updated)
    result = History(packaged.framework, packaged.python, max(packaged.updated, stored.updated))
    result.yanked = max(packaged, stored, key=lambda each: each.updated).yanked
    result.fixed = packaged.fixed or stored.fixed
    result.stamps = _merge(base.stamps, packaged.stamps, stored.stamps, lambda stamp: ())
    releases = _merge(base.releases, packaged.releases, stored.releases, _recency)
    result.releases = {version: releases[version] for version in sorted(releases, key=Version)}
    for line in sorted(packaged.entries.keys() | stored.entries.keys()):
        if line in base.entries and line not in packaged.entries:
            continue
        three = [each.entries.get(line, {}) for each in (base, packaged, stored)]
        entries = _merge(three[0], three[1], three[2], _worth(result.stamps.get(line)))
        if kept := {version: entries[version] for version in result.releases if version in entries}:
            result.entries[line] = kept
    # An origin holds only for the two entries from which it was traced.
    for source in (stored, packaged):
        for pair, trace in source.traces.items():
            if held := [it for it in trace.origins if _sides(source, pair, it) == _sides(result, pair, it)]:
                result.put_trace(pair, trace.only(held))
    return result


def _merge(
    base: Mapping[_Key, _Value],
    packaged: Mapping[_Key, _Value],
    stored: Mapping[_Key, _Value],
    worth: Callable[[_Value], tuple[object, ...]],
) -> dict[_Key, _Value]:
    """The side that changed an item wins. If both did, the item that is worth more, or else the packaged one."""
    result = {}
    for key in {**packaged, **stored}:
        was, theirs, ours = base.get(key), packaged.get(key), stored.get(key)
        if theirs == was:
            chosen = ours
        elif ours == was or theirs is None or ours is None:
            chosen = theirs
        else:
            chosen = max(theirs, ours, key=worth)
        if chosen is not None:
            result[key] = chosen
    return result


def _recency(release: Release) -> tuple[datetime.date]:
    return (release.tried or datetime.date.min,)


def _worth(stamp: Stamp | None) -> Callable[[Entry], tuple[bool, ...]]:
    return lambda entry: (entry.stamp == stamp, entry.tells, entry.confirmed)


def _sides(history: History, pair: tuple[str, str, str], scenario: str) -> list[Entry | None]:
    config, *versions = pair
    return [history.entries.get(Line(config, scenario), {}).get(version) for version in versions]
