"""One framework's history, and the questions that it answers. Pure."""

import datetime
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, takewhile
from typing import Literal, NamedTuple

from packaging.version import Version

from fwbench.releases.search import Line, Seen, steps
from fwbench.results.schema import Verdict
from fwbench.results.table import REFERENCE

__all__ = [
    "Change",
    "Entry",
    "History",
    "Kind",
    "Line",
    "Origin",
    "Reading",
    "Release",
    "Span",
    "Stamp",
    "Trace",
    "Unearned",
    "direction",
]

Origin = Literal["framework", "companion", "mechanism", "unclear"]
"""What made a verdict change. `unclear`: other packages moved too, and the two could not be tried apart."""
Kind = Literal["regression", "fix", "other"]
Unearned = Literal["app-code", "provider", "unreached"]


class Stamp(NamedTuple):
    """The digests of what measured an entry. An entry is stale when today's differ."""

    scenario: str
    behaviour: str
    """Of what the scenario did on the history's fixed release. In format 1, of the adapter's source."""


@dataclass(frozen=True)
class Entry:
    """A line's verdict on one release. `error` says nothing about the framework."""

    verdict: Verdict
    stamp: Stamp
    detail: str = ""
    """Empty for a pass."""
    race: bool = False
    """The adapter declares a race that can touch the cell."""
    unearned: Unearned | None = None
    confirmed: bool = False
    """It rests on several repeats, or is `broken` in the very same way as a neighbour that is confirmed."""
    rare: bool = False
    """It is `flaky` by a single repeat. Its neighbours may hide the same race, so it makes no change."""
    blame: Unearned | None = None
    rule: str | None = None
    """These two are a red cell's, as in a report. An entry of format 1 has neither."""
    setups: tuple[str, ...] = ()
    """The APIs that our adapter took for the scenario, where it takes others on other releases."""

    @property
    def state(self) -> str:
        """The verdict, or `race`: whether a known race happened to show is no change in the framework."""
        return "race" if self.race and self.verdict in ("pass", "flaky") else self.verdict

    @property
    def mark(self) -> Unearned | None:
        """What qualifies a pass. A race counts as none."""
        return self.unearned if self.state == "pass" else None

    @property
    def tells(self) -> bool:
        """Whether it may be held against the framework. One `broken` can be a busy machine's."""
        return self.verdict not in ("error", "skipped") and (self.verdict != "broken" or self.confirmed)


@dataclass(frozen=True)
class Release:
    version: str
    date: datetime.date | None = None
    due: bool = False
    """It came out after the history began, and has not been tried yet."""
    tried: datetime.date | None = None
    problem: str | None = None
    """Why nothing could be measured: it does not install, or the adapter does not start on it."""


@dataclass(frozen=True)
class Trace:
    """What else differs between the two releases of a change, and what the change was traced to."""

    origins: Mapping[str, Origin]
    """By scenario."""
    packages: Mapping[str, tuple[str | None, str | None]] = field(default_factory=dict)
    """The other packages whose versions differ."""
    setups: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By scenario, what our adapter does for it only on the earlier, and only on the later, release."""

    def only(self, scenarios: Collection[str]) -> "Trace":
        origins = {name: origin for name, origin in self.origins.items() if name in scenarios}
        return Trace(
            origins, self.packages, {name: it for name, it in self.setups.items() if name in origins}
        )


class Reading(NamedTuple):
    entry: Entry
    measured: bool
    """False when the release only lies between two equal verdicts."""
    maybe: tuple[Unearned, ...] = ()
    """The marks of an inferred pass's two neighbours, where they differ. `entry` then has none."""


class Span(NamedTuple):
    """Releases that have one verdict and mark, as far as they were measured."""

    measured: list[str]
    entry: Entry
    """Of the last of them."""


@dataclass(frozen=True)
class Change:
    line: Line
    before: str
    after: str
    old: Entry
    new: Entry
    untried: list[str]
    """Releases in between that are still to be measured."""
    unmeasurable: list[str]
    """Releases in between that gave no firm verdict. The change may be in any of either kind."""
    trace: Trace | None
    hidden: str | None = None
    """When `old` is `broken`: the last state before that, which the lack of work may only have hidden."""

    @property
    def origin(self) -> Origin | None:
        """None until the change has been narrowed, confirmed and traced."""
        return self.trace.origins.get(self.line.scenario) if self.trace and self.confirmed else None

    @property
    def confirmed(self) -> bool:
        return self.old.confirmed and self.new.confirmed

    @property
    def comparable(self) -> bool:
        """False when the bench changed between the two measurements, so that the releases may not differ."""
        return self.old.stamp == self.new.stamp

    @property
    def established(self) -> bool:
        return self.confirmed and not self.untried

    @property
    def one_sided(self) -> bool:
        """Our adapter runs the scenario on only one of the two releases."""
        return "n/a" in (self.old.verdict, self.new.verdict)

    @property
    def setups(self) -> tuple[str, str] | None:
        return self.trace.setups.get(self.line.scenario) if self.trace else None

    @property
    def switched(self) -> bool:
        """Our adapter treats the two releases differently, and that may be the whole cause."""
        return (
            self.one_sided or self.origin == "mechanism" or (self.origin == "unclear" and bool(self.setups))
        )

    @property
    def unmasks(self) -> bool:
        """It fails as it did before it was `broken`."""
        return self.hidden == self.new.state == "fail"

    @property
    def direction(self) -> Kind:
        """Where the verdict went, whatever made it. Only `kind` may be said of the release."""
        return "other" if self.unmasks else direction(self.old.state, self.new.state)

    @property
    def kind(self) -> Kind:
        """`regression` and `fix` speak of the release, so neither is said of a doubt or of our adapter's doing."""
        return self.direction if self.established and not self.switched else "other"


def direction(old: str, new: str) -> Kind:
    """Of a step between two states."""
    if old == new or "n/a" in (old, new):
        return "other"
    if old == "pass" or new == "fail":
        return "regression"
    return "fix" if new == "pass" else "other"


def _inferred(old: Entry, new: Entry) -> Reading:
    if old.mark == new.mark:
        return Reading(old if old.blame == new.blame else replace(old, blame=None), False)
    return Reading(replace(old, unearned=None), False, tuple(sorted(filter(None, (old.mark, new.mark)))))


@dataclass
class History:
    framework: str
    python: str
    """Such as `3.12`. Every release is measured on the same."""
    updated: datetime.date
    """When the package index was last asked for releases."""
    releases: dict[str, Release] = field(default_factory=dict)
    """Oldest version first."""
    entries: dict[Line, dict[str, Entry]] = field(default_factory=dict)
    """By version."""
    traces: dict[tuple[str, str, str], Trace] = field(default_factory=dict)
    """By configuration and the two releases."""
    yanked: list[str] = field(default_factory=list)
    """As of `updated`, whether or not they are among `releases`."""
    fixed: str | None = None
    """The release on which the stamps are taken: the newest pin at the time of the first."""
    stamps: dict[Line, Stamp] = field(default_factory=dict)
    """As they were last taken."""

    @property
    def configs(self) -> list[str]:
        return sorted({line.config for line in self.entries})

    def lines(self, config: str) -> list[Line]:
        return sorted(line for line in self.entries if line.config == config)

    def recommendable(self, version: str) -> bool:
        return version not in self.yanked and not Version(version).is_prerelease

    def has_verdict(self, version: str) -> bool:
        return any(version in each and each[version].tells for each in self.entries.values())

    def beyond(self) -> list[Release]:
        """The releases after the last on which `reference` has a verdict."""
        told = {version for line in self.lines(REFERENCE) for version, it in self.measured(line) if it.tells}
        return [*takewhile(lambda it: it.version not in told, reversed(self.releases.values()))][::-1]

    def put(self, release: Release) -> None:
        self.releases[release.version] = release
        self.releases = dict(sorted(self.releases.items(), key=lambda each: Version(each[0])))

    def put_trace(self, pair: tuple[str, str, str], new: Trace) -> None:
        """What was traced for other scenarios stays."""
        old = self.traces.get(pair, new)
        kept = old.only(old.origins.keys() - new.origins.keys())
        self.traces[pair] = Trace(
            {**kept.origins, **new.origins}, new.packages, {**kept.setups, **new.setups}
        )

    def measured(self, line: Line) -> list[tuple[str, Entry]]:
        """Oldest first, without `error` and `skipped`, and without what is `rare`."""
        entries = self.current(line)
        return [
            (version, entry)
            for version, entry in entries.items()
            if entry.verdict not in ("error", "skipped") and not entry.rare
        ]

    def current(self, line: Line) -> dict[str, Entry]:
        """Oldest first. Two equal verdicts of today's bench replace the stale ones between them, if those agree."""
        own, stamp = self.entries.get(line, {}), self.stamps.get(line)
        entries = [(version, own[version]) for version in self.releases if version in own]
        fresh = [at for at, (_, it) in enumerate(entries) if it.stamp == stamp and it.tells and not it.rare]
        found = dict(entries)
        for low, high in pairwise(fresh):
            if len({it.state for _, it in entries[low : high + 1] if it.tells and not it.rare}) == 1:
                for version, _ in (it for it in entries[low + 1 : high] if it[1].stamp != stamp):
                    del found[version]
        return found

    def readings(self, line: Line) -> dict[str, Reading]:
        """What may be published, by version, oldest first. A release of which nothing is known is left out."""
        entries, told = self.current(line), [each for each in self.measured(line) if each[1].tells]
        found = {version: Reading(entry, True) for version, entry in told}
        found |= {version: Reading(entry, True) for version, entry in entries.items() if entry.rare}
        versions = list(self.releases)
        place = {version: number for number, version in enumerate(versions)}
        for (before, old), (after, new) in pairwise(told):
            if (old.state, old.stamp) == (new.state, new.stamp):
                for version in versions[place[before] + 1 : place[after]]:
                    if version not in entries and not self.releases[version].problem:
                        found[version] = _inferred(old, new)
        return {version: found[version] for version in self.releases if version in found}

    def spans(self, line: Line) -> list[Span]:
        told = (each for each in self.measured(line) if each[1].tells)
        runs = (
            list(run)
            for _, run in groupby(
                told, lambda each: (each[1].state, each[1].mark, each[1].blame, each[1].stamp)
            )
        )
        return [Span([version for version, _ in run], run[-1][1]) for run in runs]

    def seen(self, line: Line, stamp: Stamp | None = None) -> dict[str, Seen]:
        """For the search. What another `stamp` measured is stale."""
        states = {version: entry.state for version, entry in self.measured(line)}
        entries = self.current(line)
        return {
            version: Seen(states.get(version), entry.stamp != stamp) for version, entry in entries.items()
        }

    def differences(self, line: Line) -> Iterator[Change]:
        """Every pair of successive entries that differ, whether or not it has been looked into."""
        unusable = {version: Seen(None) for version, release in self.releases.items() if release.problem}
        previous = None
        for before, after, untried, unmeasurable in steps(list(self.releases), unusable | self.seen(line)):
            old, new = self.entries[line][before], self.entries[line][after]
            trace = self.traces.get((line.config, before, after))
            hidden = previous if old.state == "broken" else None
            yield Change(line, before, after, old, new, untried, unmeasurable, trace, hidden)
            previous = old.state

    def changes(self, config: str) -> list[Change]:
        """What may be published, oldest first."""
        found = [
            change
            for line in self.lines(config)
            for change in self.differences(line)
            if change.comparable and change.old.tells and change.new.tells
        ]
        return sorted(found, key=lambda change: (Version(change.after), change.line))

    def is_all_stale(self, lines: Iterable[Line], stale: Mapping[Line, Collection[str]]) -> bool:
        found = [version in stale.get(line, ()) for line in lines for version, _ in self.measured(line)]
        return bool(found) and all(found)

    def between(self, before: str, after: str) -> list[str]:
        versions = list(self.releases)
        return versions[versions.index(before) + 1 : versions.index(after)]
