"""Carries out a history's agenda, saving after each step."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from packaging.version import Version

from fwbench import envs
from fwbench.envs import index
from fwbench.errors import UserError
from fwbench.gate.rerun import REPEATS
from fwbench.releases import agenda, known_bugs, storing
from fwbench.releases.agenda import Job, Settle
from fwbench.releases.model import Entry, History, Line, Release
from fwbench.releases.sampling import Bench
from fwbench.releases.search import Probe
from fwbench.releases.tracing import trace
from fwbench.render.wording import count

__all__ = ["Updater"]


@dataclass
class Updater:
    history: History
    framework: envs.Framework
    bench: Bench
    lines: Collection[Line]
    store: Path
    every: int
    today: datetime.date
    _done: set[Job] = field(default_factory=set)
    """A job that left the history as it was must not be tried for ever."""

    def list_releases(self) -> None:
        """Adds those that the package index has and the history lacks."""
        history, framework = self.history, self.framework
        listed, known = index.all_releases(framework.distribution), list(map(Version, history.releases))
        named = {pin.version for pin in framework.pins}.union(*self._suspects.values())
        for each in listed:
            version = Version(each.version)
            wanted = each.version in named or not (each.yanked or version.is_prerelease)
            if not wanted or version < Version(framework.oldest or "0"):
                continue
            if each.day is None:
                raise UserError(
                    f"the package index does not say when {framework.distribution} {version} was uploaded",
                    "each release is measured with the packages of its day; use an index with upload times",
                )
            if each.version not in history.releases:
                # An old release that a new pin or a known bug brings in is a gap like any other.
                due = bool(known) and (version > known[-1] or each.day >= history.updated)
                history.put(Release(each.version, each.day, due))
        history.yanked = [each.version for each in listed if each.yanked]
        history.updated = self.today

    def stamp(self) -> str:
        """Says how many lines behave in a new way."""
        history, self.bench = self.history, self.bench.stamped(self.lines)
        changed = [line for line, stamp in self.bench.stamps.items() if stamp != history.stamps.get(line)]
        history.fixed, history.stamps = self.bench.fixed, {**history.stamps, **self.bench.stamps}
        storing.save(history, self.store)
        return f"{history.fixed}: {len(changed)} of {count(len(self.lines), 'stamp')} are new"

    @cached_property
    def _suspects(self) -> dict[Line, set[str]]:
        found: dict[Line, set[str]] = defaultdict(set)
        for bug in known_bugs.load().bug:
            line = Line(envs.canonical(bug.config), bug.scenario)
            if bug.framework == self.history.framework and line in self.lines:
                # A target that holds a companion back is no release of the history.
                targets = [each for each in (bug.bad, bug.good) if each and "," not in each]
                found[line] |= {each.partition("==")[2] for each in targets}
        return found

    def next_job(self) -> Job | None:
        pins = [pin.version for pin in self.framework.pins]
        jobs = agenda.jobs(self.history, self.bench.stamps, self.today, self.every, pins, self._suspects)
        return next((job for job in jobs if job not in self._done), None)

    def do(self, job: Job) -> str:
        """Says what was found."""
        self._done.add(job)
        work = job.work
        outcome = self._measure(work) if isinstance(work, Probe) else "; ".join(self._settle(work))
        storing.save(self.history, self.store)
        return outcome

    def _measure(self, job: Probe) -> str:
        sample = self.bench.sample(job.version, job.lines)
        entries = {} if sample.problem else sample.entries
        if errors := [line for line, entry in entries.items() if entry.verdict == "error"]:
            entries |= self.bench.sample(job.version, errors).entries
        for line, entry in entries.items():
            if entry.verdict != "broken":
                continue
            neighbours = [*self._earlier(line, job.version), *self._later(line, job.version)]
            if replace(entry, confirmed=True) in neighbours:
                entries[line] = replace(entry, confirmed=True)
        if broken := [
            line for line, entry in entries.items() if not entry.tells and entry.verdict == "broken"
        ]:
            again = self.bench.sample(job.version, broken, REPEATS - 1)
            entries |= {
                line: again.confirming(line, entries[line], self._earlier(line, job.version))
                for line in broken
            }
        self._record(job.version, entries)
        self.history.put(replace(self.history.releases[job.version], due=False, problem=sample.problem))
        tally = Counter(entry.verdict for entry in entries.values())
        found = ", ".join(f"{number} {verdict}" for verdict, number in tally.most_common())
        return f"{job.version}: {found or f'cannot be measured: {sample.problem}'}"

    def _earlier(self, line: Line, version: str) -> list[Entry]:
        """The nearest measured entry before `version`, if there is one."""
        return [it for other, it in self.history.measured(line) if Version(other) < Version(version)][-1:]

    def _later(self, line: Line, version: str) -> list[Entry]:
        return [it for other, it in self.history.measured(line) if Version(other) > Version(version)][:1]

    def _settle(self, job: Settle) -> Iterator[str]:
        history, sides = self.history, {}
        for version in (job.before, job.after):
            sides[version] = sample = self.bench.sample(version, job.lines, REPEATS - 1)
            for line in job.lines:
                entry = sample.confirming(line, history.entries[line][version], self._earlier(line, version))
                self._record(version, {line: entry})
        held = [
            change.line
            for line in job.lines
            for change in history.differences(line)
            if (change.before, change.after) == (job.before, job.after) and change.confirmed
        ]
        yield f"{job.before} → {job.after}: {count(len(held), 'change')} of {len(job.lines)} confirmed"
        if held:
            found = trace(self.bench, history, held, sides, self.framework.distribution)
            history.put_trace((job.config, job.before, job.after), found)
            yield from (f"{scenario} ({origin})" for scenario, origin in found.origins.items())

    def _record(self, version: str, entries: dict[Line, Entry]) -> None:
        for line, entry in entries.items():
            self.history.entries.setdefault(line, {})[version] = entry
        self.history.put(replace(self.history.releases[version], tried=self.today))
        self._forget_traces(version, [line for line, entry in entries.items() if not entry.confirmed])

    def _forget_traces(self, version: str, lines: Collection[Line]) -> None:
        """What was traced from entries that have now been replaced."""
        traces = self.history.traces
        for pair, found in list(traces.items()):
            if version in pair[1:]:
                traces[pair] = found.only([name for name in found.origins if (pair[0], name) not in lines])
                if not traces[pair].origins:
                    del traces[pair]
