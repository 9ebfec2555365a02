"""The order in which a history makes the search's moves, and when it confirms a change. Pure."""

import datetime
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Literal, NamedTuple

from fwbench.releases.model import History, Stamp
from fwbench.releases.search import Line, Probe, Search

__all__ = ["Job", "Settle", "jobs"]

STRIDE = 10
"""A change that spans more releases than this is narrowed on releases that are worth measuring whole."""


class Settle(NamedTuple):
    """Confirm the changes between two releases with nothing left to try in between, and trace them."""

    config: str
    before: str
    after: str
    lines: frozenset[Line]


class Job(NamedTuple):
    purpose: Literal["new", "narrowing", "gap"]
    work: Probe | Settle


def jobs(
    history: History,
    stamps: Mapping[Line, Stamp],
    today: datetime.date,
    every: int,
    pins: Collection[str],
    suspects: Mapping[Line, Collection[str]],
) -> Iterator[Job]:
    """The most useful first, for the lines of `stamps`, until every Nth release is measured whole."""
    usable = [version for version, release in history.releases.items() if not release.problem]
    search = Search(usable, {line: history.seen(line, stamp) for line, stamp in stamps.items()}, suspects)
    due = [version for version in reversed(usable) if history.releases[version].due]
    yield from (Job("new", probe) for probe in search.whole([*due, *usable[-1:]]))
    yield from (Job("narrowing", settle) for settle in _unsettled(history, search))
    grid = [version for gap in search.gaps(STRIDE, pins) for version in gap]
    yield from (Job("narrowing", probe) for probe in search.narrowing({*pins, *grid}))
    yield from (Job("gap", probe) for probe in _filling(history, search, today, every, pins))


def _unsettled(history: History, search: Search) -> Iterator[Settle]:
    found: dict[tuple[str, str, str], set[Line]] = defaultdict(set)
    for line in search.seen:
        for change in history.differences(line):
            stale = search.lacks(line, change.before) or search.lacks(line, change.after)
            if not (change.untried or change.origin or stale):
                found[line.config, change.before, change.after].add(line)
    return (Settle(*pair, frozenset(lines)) for pair, lines in found.items())


def _filling(
    history: History, search: Search, today: datetime.date, every: int, pins: Collection[str]
) -> Iterator[Probe]:
    newest_first = search.versions[::-1]
    yield from search.whole([*search.versions[:1], *(version for version in newest_first if version in pins)])
    yield from search.renewing()
    for version in newest_first:  # A bug that lives for one release is easily stepped over.
        yield from search.probe(
            version, (line for line in search.seen if version in search.suspects.get(line, ()))
        )
    for stride in sorted({max(STRIDE, every), every}, reverse=True):
        widest_first = sorted(search.gaps(stride, pins), key=len, reverse=True)
        yield from search.whole(gap[len(gap) // 2] for gap in widest_first)
        if stride >= STRIDE:
            yield from _retries(history, search, today)


def _retries(history: History, search: Search, today: datetime.date) -> Iterator[Probe]:
    """What could not be measured gets another try, once a day: the cause may have been the index or the machine."""
    for version, release in reversed(history.releases.items()):
        if release.tried and release.tried < today:
            entries = {line: history.entries.get(line, {}).get(version) for line in search.seen}
            failed = (line for line, entry in entries.items() if entry and not entry.tells)
            lacking = (line for line in search.seen if release.problem and search.lacks(line, version))
            if lines := frozenset((*failed, *lacking)):
                yield Probe(version, lines)
