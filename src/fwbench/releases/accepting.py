"""Takes a history from a job that ran a framework's code, if `update` could have made it from the stored one.

That a new verdict or a new stamp is true cannot be checked without running the framework.
"""

import datetime
import stat
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from fwbench import envs
from fwbench.envs import index
from fwbench.errors import UserError
from fwbench.releases import stamps, storing
from fwbench.releases.model import Entry, History, Line, Release, Stamp
from fwbench.render.wording import count

__all__ = ["MAX_GROWTH", "accept", "faults"]

MAX_GROWTH = 2 << 20
"""In bytes. A release that is measured whole adds a few hundred."""
_SHOWN = 10


def accept(framework: str, folder: Path, store: Path) -> str:
    """Says what was added. The file is written from its parsed form, so no byte of the offer reaches the store."""
    distribution = envs.load_matrix().framework(framework).distribution
    with storing.claim(store):
        source = storing.find(store, framework)
        new = _read_offer(folder, framework, source.stat().st_size if source else 0)
        old = storing.load(source) if source else History(framework, new.python, datetime.date.min)
        added = new.releases.keys() - old.releases.keys()
        published = index.all_releases(distribution)
        listed = {each.version: each.day for each in published}
        new.yanked = [each.version for each in published if each.yanked]
        today = datetime.datetime.now(datetime.UTC).date()
        if found := list(faults(old, new, stamps.today(new), listed, today)):
            heading = f"{storing.path_of(folder, framework)}: refused for {count(len(found), 'reason')}"
            raise UserError("\n  ".join([heading, *found[:_SHOWN]]), f"{store} was not changed")
        storing.save(new, store)
    measured = sum(
        entry != old.entries.get(line, {}).get(version)
        for line, entries in new.entries.items()
        for version, entry in entries.items()
    )
    return f"{framework}: accepted {count(len(added), 'new release')} and {count(measured, 'measured cell')}"


def _read_offer(folder: Path, framework: str, stored_bytes: int) -> History:
    """The folder must hold that framework's file and nothing else."""
    path = storing.path_of(folder, framework)
    if stray := sorted(each for each in folder.iterdir() if each != path):
        raise UserError(f"{stray[0]}: the folder may hold only `{path.name}`")
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        raise UserError(f"{path}: not a regular file")
    if status.st_size > stored_bytes + MAX_GROWTH:
        raise UserError(f"{path}: it grew by more than the limit of {MAX_GROWTH >> 20} MiB")
    return storing.load(path)


def faults(
    old: History,
    new: History,
    digests: Mapping[Line, Stamp],
    listed: Mapping[str, datetime.date | None],
    today: datetime.date,
) -> Iterator[str]:
    """`digests` are today's, and `listed` has the package index's releases with their dates."""
    if new.python != old.python:
        yield f"`python`: {new.python} is not the stored history's {old.python}"
    if old.fixed not in (None, new.fixed):
        yield f"`fixed`: {new.fixed} is not the stored history's {old.fixed}"
    if new.updated < old.updated:
        yield f"`updated`: {new.updated} is before the stored history's {old.updated}"
    if new.updated > today:
        yield f"`updated`: {new.updated} is in the future"
    for version in old.releases:
        if version not in new.releases:
            yield f"release {version}: it is gone"
    for version, release in new.releases.items():
        if fault := _release_fault(old.releases.get(version), release, listed, today):
            yield f"release {version}: {fault}"
    for line in sorted(old.entries.keys() | new.entries.keys()):
        before, after = old.entries.get(line, {}), new.entries.get(line, {})
        for version in before | after:
            if fault := _entry_fault(before.get(version), after.get(version), digests.get(line)):
                yield f"release {version}, `{line.scenario}` in `{line.config}`: {fault}"
    yield from _trace_faults(old, new)


def _release_fault(
    old: Release | None, new: Release, listed: Mapping[str, datetime.date | None], today: datetime.date
) -> str | None:
    if new == old:
        return None
    if any(day and day > today for day in (new.date, new.tried)):
        return "it has a date in the future"
    if old is None:
        if new.version not in listed:
            return "the package index does not have it"
        if new.date != listed[new.version]:
            return f"the package index dates it {listed[new.version]}, not {new.date}"
        return "it has a problem, but was never tried" if new.problem and not new.tried else None
    if new.date != old.date:
        return f"its date was {old.date}"
    if new.due and not old.due:
        return "it is due again"
    if new.tried is None or (old.tried and new.tried < old.tried):
        return "it changed without being tried again"
    return None


def _entry_fault(old: Entry | None, new: Entry | None, stamp: Stamp | None) -> str | None:
    if new == old:
        return None
    if new is None:
        return "its measurement is gone"
    if new.stamp != stamp:
        return "it was not measured with today's scenario and stamp"
    if old is None or old.stamp != stamp or not old.tells:
        return None
    # A verdict that is up to date is only ever repeated, which confirms it or shows it to be flaky.
    if new.confirmed and (new.verdict == "flaky" or new == replace(old, confirmed=True)):
        return None
    return f"it rewrites a{' confirmed' if old.confirmed else ' measured'} `{old.verdict}` that is up to date"


def _trace_faults(old: History, new: History) -> Iterator[str]:
    def sides(history: History, line: Line, *versions: str) -> list[Entry | None]:
        return [history.entries.get(line, {}).get(version) for version in versions]

    for pair in sorted(old.traces.keys() | new.traces.keys()):
        config, before, after = pair
        was, now = (each.traces[pair].origins if pair in each.traces else {} for each in (old, new))
        for scenario in sorted(was.keys() | now.keys()):
            line, place = Line(config, scenario), f"{before} → {after}, `{scenario}` in `{config}`"
            entries = sides(new, line, before, after)
            if scenario not in was:
                if None in entries:
                    yield f"{place}: it is traced, but was not measured"
            elif was[scenario] != now.get(scenario) and entries == sides(old, line, before, after):
                yield f"{place}: its origin was `{was[scenario]}`"
