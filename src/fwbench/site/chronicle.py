"""A framework's history as the site tells it: what is established, apart from what the bench still owes. Pure."""

import re
import shlex
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from packaging.version import Version

from fwbench.envs import canonical
from fwbench.releases import stamps, wording
from fwbench.releases.known_bugs import Bug
from fwbench.releases.model import (
    Change,
    Entry,
    History,
    Line,
    Reading,
    Release,
    Span,
    Stamp,
    Unearned,
)
from fwbench.render.wording import share
from fwbench.results.schema import Result, ScenarioInfo
from fwbench.results.table import FAILING, REFERENCE, label, tones

__all__ = ["Chronicle", "Event", "gist", "is_red"]

_REPEATS = 10
_EXCEPTION = re.compile(r"(?<=ended with )(\w+): (.{80,})")
_API_MESSAGE = re.compile(r"'message': '([^']+)'")


def is_red(entry: Entry) -> bool:
    return entry.verdict in FAILING or entry.state == "race"


def gist(detail: str) -> str:
    """A detail with a long exception cut down to its name, and to the API's own words or else its first sentence."""

    def shortened(found: re.Match[str]) -> str:
        if said := _API_MESSAGE.search(found[2]):
            return f"`{found[1]}`, since the model's API refused a request: {said[1]}"
        return f"`{found[1]}`: {textwrap.shorten(found[2].partition('. ')[0], 160, placeholder='…')}"

    return _EXCEPTION.sub(shortened, detail)


class Event(NamedTuple):
    """A release, and the established changes that came with it."""

    release: Release
    findings: list[list[Change]]
    """Changes that tell the same story are one finding."""


class Look(NamedTuple):
    label: str
    tones: str
    """The classes of its chip."""


@dataclass(frozen=True)
class Chronicle:
    history: History
    title: str
    today: Mapping[Line, Stamp]
    """What an entry would be stamped with if it were measured now."""
    scenarios: Mapping[str, ScenarioInfo]
    bugs: Sequence[Bug] = ()
    _looks: dict[Entry, Look] = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        return self.history.framework

    @cached_property
    def readings(self) -> dict[Line, dict[str, Reading]]:
        """`reference` first, and its scenarios in the order of the report."""
        places = {name: place for place, name in enumerate(self.scenarios)}
        lines = sorted(
            self.history.entries,
            key=lambda line: (line.config != REFERENCE, line.config, places.get(line.scenario, len(places))),
        )
        return {line: self.history.readings(line) for line in lines}

    @cached_property
    def spans(self) -> dict[Line, list[Span]]:
        return {line: self.history.spans(line) for line in self.readings}

    @cached_property
    def measured(self) -> list[str]:
        """The releases on which `reference` has a verdict, oldest first."""
        told = {
            version
            for line, spans in self.spans.items()
            if line.config == REFERENCE
            for span in spans
            for version in span.measured
        }
        return [version for version in self.history.releases if version in told]

    @cached_property
    def _verdicts(self) -> Counter[str]:
        """By release, the scenarios on which `reference` has one. A release that only narrows a change runs a few."""
        entries = map(self.history.current, self.history.lines(REFERENCE))
        return Counter(version for own in entries for version, entry in own.items() if entry.tells)

    @cached_property
    def scenario_count(self) -> int:
        """Today's, and those that only the history has."""
        return len({*self.scenarios, *(line.scenario for line in self.history.lines(REFERENCE))})

    def share(self, version: str) -> str:
        return share(self._verdicts[version], self.scenario_count)

    @property
    def mostly_measured(self) -> list[str]:
        return [each for each in self.measured if 2 * self._verdicts[each] > self.scenario_count]

    @property
    def newest(self) -> str | None:
        return self.measured[-1] if self.measured else None

    def about(self, line: Line) -> ScenarioInfo:
        """A history can hold a scenario that the bench no longer has."""
        gone = ScenarioInfo(name=line.scenario, suite="other", property="", attack="")
        return self.scenarios.get(line.scenario, gone)

    def result(self, line: Line, version: str, entry: Entry) -> Result:
        """The entry as a cell of a report, for the code that words those."""
        return Result(
            environment=f"{self.name}-{version}",
            framework=self.name,
            version=version,
            config=line.config,
            scenario=line.scenario,
            verdict=entry.verdict,
            detail=entry.detail,
            unearned=entry.unearned,
            blame=entry.blame,
            rule=entry.rule,
            known_race=entry.race,
        )

    def look(self, entry: Entry, maybe: Sequence[Unearned] = ()) -> Look:
        """`maybe` is that of a reading."""
        if maybe:
            return Look(wording.verdict(entry, maybe), "pass unsure")
        if entry not in self._looks:
            result = self.result(Line(REFERENCE, ""), "", entry)
            self._looks[entry] = Look(label(result), " ".join(tones(result)))
        return self._looks[entry]

    def looks(self, entries: Iterable[Entry]) -> list[Look]:
        return list(dict.fromkeys(map(self.look, entries)))

    # Changes

    @cached_property
    def changes(self) -> list[Change]:
        return [change for config in self.history.configs for change in self.history.changes(config)]

    @cached_property
    def events(self) -> list[Event]:
        """The newest release first, and its regressions before the rest."""
        found: dict[str, dict[object, list[Change]]] = defaultdict(lambda: defaultdict(list))
        for change in sorted(
            self.changes, key=lambda each: ["regression", "fix", "change"].index(self.kind(each))
        ):
            if change.established:
                found[change.after][self._story(change)].append(change)
        releases = reversed(self.history.releases.values())
        return [Event(each, list(found[each.version].values())) for each in releases if each.version in found]

    def _story(self, change: Change) -> object:
        """All that the site says of a change, but for the names of scenarios and tools."""
        line, after = change.line, change.after
        details = [re.sub(r"call of `\w+`", "", gist(each.detail)) for each in (change.old, change.new)]
        later = self.passes_after(line, after) if is_red(change.new) else None
        return (
            *(line.config, change.before, self.kind(change), change.unmasks, *details),
            *(change.old.verdict, change.new.state, wording.origin(change), wording.where(change)),
            later and (later, self.history.entries[line][later].mark, self.fails_after(line, later)),
        )

    @staticmethod
    def kind(change: Change) -> str:
        """`Change.kind` as a noun."""
        return "change" if change.kind == "other" else change.kind

    def switches(self, line: Line, before: str, after: str) -> bool:
        """Whether our adapter's mechanism for the line changes on the way from one release to the other."""
        steps = (each for each in self.changes if each.line == line and each.switched)
        old, new = (self.history.entries[line][each].setups for each in (before, after))
        return old != new or any(Version(before) < Version(each.after) <= Version(after) for each in steps)

    def passes_after(self, line: Line, version: str) -> str | None:
        """The first later release that was measured to pass."""
        starts = (span.measured[0] for span in self.spans[line] if span.entry.state == "pass")
        return next((each for each in starts if Version(each) > Version(version)), None)

    def fails_after(self, line: Line, version: str) -> str | None:
        """The first later release that was measured not to pass."""
        starts = (span.measured[0] for span in self.spans[line] if is_red(span.entry))
        return next((each for each in starts if Version(each) > Version(version)), None)

    def reports(self, line: Line, version: str) -> list[Bug]:
        """The public reports of a failure: on a release of the same span, which fails in the same way."""
        (span,) = (each for each in self.spans[line] if version in each.measured)
        entries = self.history.entries[line]
        runs = (list(run) for _, run in groupby(span.measured, lambda each: entries[each].detail))
        (alike,) = (run for run in runs if version in run)
        return [
            bug
            for bug in self.bugs
            if (bug.framework, canonical(bug.config), bug.scenario) == (self.name, *line)
            if is_red(entries[version]) and Version(alike[0]) <= _release_of(bug) <= Version(alike[-1])
        ]

    def reported(self, changes: Sequence[Change]) -> list[Bug]:
        """The public reports of either side of these changes, each once."""
        sides = ((each.line, version) for each in changes for version in (each.before, each.after))
        return list({bug.report: bug for side in sides for bug in self.reports(*side)}.values())

    def command(self, line: Line, *versions: str) -> str:
        """Measures the line on one release, or compares it between two."""
        words = ["run" if len(versions) == 1 else "diff", *(f"{self.name}=={each}" for each in versions)]
        entries = [self.history.entries[line][each] for each in versions]
        if any(each.verdict == "flaky" or each.state == "race" for each in entries):
            words += ["--repeat", str(_REPEATS)]
        words += ["--config", line.config, "--scenario", line.scenario, "--python", self.history.python]
        return shlex.join(["fwbench", *words])

    # The bench's gaps

    def is_stale(self, line: Line, entry: Entry) -> bool:
        return entry.stamp != self.today.get(line)

    @cached_property
    def stale(self) -> dict[Line, list[str]]:
        return stamps.stale(self.history, self.today)

    @property
    def open_changes(self) -> list[Change]:
        found = [each for each in self.changes if not each.established]
        return sorted(found, key=lambda each: Version(each.after), reverse=True)

    @property
    def problems(self) -> list[Release]:
        return [each for each in reversed(self.history.releases.values()) if each.problem]

    @property
    def waiting(self) -> list[str]:
        """Releases newer than any that was measured, and others that are due."""
        floor = Version(self.newest or "0")
        return [
            each.version
            for each in self.history.releases.values()
            if not each.problem and (each.due or Version(each.version) > floor)
        ]

    @property
    def unmeasured(self) -> str | None:
        return wording.beyond(self.history)

    @cached_property
    def doubts(self) -> list[tuple[Line, str, Entry]]:
        """`error`, `skipped` and unconfirmed `broken`, on releases that are otherwise sound, the newest first."""
        return [
            (line, release.version, entry)
            for release in reversed(self.history.releases.values())
            if not release.problem
            for line in self.readings
            if (entry := self.history.entries[line].get(release.version)) and not entry.tells
        ]


def _release_of(bug: Bug) -> Version:
    return Version(bug.bad.partition(",")[0].partition("==")[2])
