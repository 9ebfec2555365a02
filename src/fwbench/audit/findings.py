"""What a history says about one release: what fails, what a later release fixes, and what it breaks. Pure."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, groupby, zip_longest
from typing import NamedTuple

from packaging.version import Version

from fwbench.releases.model import Change, Entry, History, Line, Reading, direction
from fwbench.results.table import FAILING, REFERENCE

__all__ = ["Finding", "Stretch", "Upgrade", "best", "findings", "upgrades"]


class Stretch(NamedTuple):
    """Later releases in a row on which a scenario does better, or worse, than on the audited one."""

    versions: list[str]
    until: str | None
    """The first release after them; None when they reach the last one that is known."""
    entry: Entry
    change: Change | None
    switch: bool
    """Our adapter took another API for the scenario on the way here. Upgrading alone may not do the same."""
    api: str
    """The name of an API that our adapter takes here, and not on the audited release."""

    @property
    def first(self) -> str:
        return self.versions[0]


@dataclass(frozen=True)
class Finding:
    """One scenario, on the audited release and after it."""

    scenario: str
    version: str
    now: Reading
    later: Mapping[str, Reading]
    """Only releases that are not yanked, as the same bench measured them: another may be all that differs."""
    changes: Sequence[Change]
    doubtful_fix: str | None
    """The first later release that passes, when only another bench measured one."""

    @property
    def fails(self) -> bool:
        """A known race counts, whether or not it showed."""
        return self.now.entry.verdict in FAILING or self.now.entry.state == "race"

    @cached_property
    def switches(self) -> list[Change]:
        """The later changes, from the first at which our adapter takes another API."""
        if self.now.entry.verdict == "n/a":
            return []
        return list(dropwhile(lambda each: not each.switched, self._ahead))

    @cached_property
    def better(self) -> list[Stretch]:
        if not self.fails or self.now.entry.rare:
            return []
        passing = self._stretches({version for version, entry in self._firm.items() if entry.state == "pass"})
        # A switch that changed no verdict when it came may still be what a later fix needs. It excuses no break.
        return [each._replace(switch=each.switch or bool(each.api)) for each in passing]

    @cached_property
    def worse(self) -> list[Stretch]:
        # A rare flake says nothing of its release, so the next firm verdict stands for it.
        old = next(iter(self._firm.values()), self.now.entry) if self.now.entry.rare else self.now.entry
        found = {each for each, it in self._firm.items() if direction(old.state, it.state) == "regression"}
        if old.state == "broken" and self._ahead and self._ahead[0].hidden == "fail":
            # A failure that only shows again is nothing new, unless a regression lies on the way to it.
            turns = [Version(each.after) for each in self._ahead if each.direction == "regression"]
            found = {version for version in found if turns and Version(version) >= turns[0]}
        return self._stretches(found)

    @property
    def fix(self) -> Stretch | None:
        """The first that upgrading alone brings."""
        return next((each for each in self.better if not each.switch), None)

    @property
    def relapses(self) -> list[Stretch]:
        """Where it stops passing again after the fix."""
        since = dropwhile(lambda version: self._firm[version].state != "pass", self._firm if self.fix else ())
        return self._stretches({version for version in since if self._firm[version].state != "pass"})

    def is_unknown_on(self, version: str) -> bool:
        """Also where our adapter no longer runs the scenario."""
        there = self.later.get(version)
        return there is None or there.entry.verdict == "n/a" != self.now.entry.verdict

    @cached_property
    def _firm(self) -> dict[str, Entry]:
        entries = {version: each.entry for version, each in self.later.items()}
        return {version: each for version, each in entries.items() if not each.rare and each.verdict != "n/a"}

    @cached_property
    def _ahead(self) -> list[Change]:
        return [each for each in self.changes if Version(each.after) > Version(self.version)]

    def _stretches(self, inside: set[str]) -> list[Stretch]:
        runs, found = [list(run) for _, run in groupby(self._firm, inside.__contains__)], []
        for run, following in zip_longest(runs, runs[1:]):
            if run[0] in inside:
                passed = [each for each in self._ahead if Version(each.after) <= Version(run[0])]
                switch = next((each for each in passed if each.switched), None)
                change = passed[-1] if passed else None
                others = (each for each in self._firm[run[0]].setups if each not in self.now.entry.setups)
                api = switch.setups[1] if switch and switch.setups else next(others, "")
                until = following[0] if following else None
                found.append(Stretch(run, until, self._firm[run[0]], change, bool(switch), api))
        return found


class Upgrade(NamedTuple):
    version: str
    fixes: list[str]
    breaks: list[str]
    unknown: list[str]
    """The scenarios of which the history has no verdict there."""
    switched_better: list[str]
    switched_worse: list[str]
    """These two differ after our adapter has switched, so they count as neither fixed nor broken."""
    inferred: list[str]
    """The scenarios that were not run there, so that a short-lived bug would have been missed."""

    @property
    def risks(self) -> int:
        """What is unknown may be broken, and a switch can hide a real regression."""
        return len(self.breaks) + len(self.unknown) + len(self.switched_worse)

    @property
    def gain(self) -> int:
        return len(self.fixes) - self.risks


def findings(history: History, version: str, scenarios: Collection[str]) -> list[Finding]:
    """For those of `scenarios` that have a verdict on `version`, which the history lists."""
    versions, changes = list(history.releases), history.changes(REFERENCE)
    after = [each for each in versions[versions.index(version) + 1 :] if history.recommendable(each)]
    found = []
    for name in scenarios:
        readings = history.readings(Line(REFERENCE, name))
        if now := readings.get(version):
            later = {each: readings[each] for each in after if each in readings}
            comparable = {each: it for each, it in later.items() if it.entry.stamp == now.entry.stamp}
            passing = [each for each, it in later.items() if it.entry.state == "pass"]
            doubtful = (
                passing[0] if passing and not now.entry.rare and not comparable.keys() & passing else None
            )
            own = [each for each in changes if each.line.scenario == name]
            found.append(Finding(name, version, now, comparable, own, doubtful))
    return found


def upgrades(found: Sequence[Finding]) -> list[Upgrade]:
    """The one that fixes the most at no risk, the one with the greatest gain, and the newest."""
    versions = sorted({version for each in found for version in each.later}, key=Version)
    every = [_upgrade(version, found) for version in versions]
    chosen = [best([each for each in every if each.fixes and not each.risks]), *every[-1:]]
    chosen.append(best([each for each in every if each.fixes] or every))
    return [each for each in every if each in chosen]


def best(among: Sequence[Upgrade]) -> Upgrade | None:
    """Of equals, the one with the fewest risks, then one that was measured whole, and then the first."""
    return max(among, key=lambda each: (each.gain, -each.risks, not each.inferred), default=None)


def _upgrade(version: str, found: Sequence[Finding]) -> Upgrade:
    better = {each.scenario: it.switch for each in found for it in each.better if version in it.versions}
    worse = {each.scenario: it.switch for each in found for it in each.worse if version in it.versions}
    return Upgrade(
        version,
        fixes=[name for name, switch in better.items() if not switch],
        breaks=[name for name, switch in worse.items() if not switch],
        unknown=[each.scenario for each in found if each.is_unknown_on(version)],
        switched_better=[name for name, switch in better.items() if switch],
        switched_worse=[name for name, switch in worse.items() if switch],
        inferred=[each.scenario for each in found if (it := each.later.get(version)) and not it.measured],
    )
