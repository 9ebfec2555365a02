"""The search for the releases in which a verdict changes: what to measure next, given what is known. Pure.

It keeps no state, so whoever follows it can stop after any probe and go on later. `scan`, `bisect` and the history
differ only in which of its moves they make, and in what order.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

__all__ = ["Line", "Probe", "Search", "Seen", "Step", "steps"]


class Line(NamedTuple):
    """What is followed from release to release."""

    config: str
    scenario: str


class Seen(NamedTuple):
    """What a line gave on a release."""

    state: str | None
    """None when it could not be measured."""
    stale: bool = False


class Step(NamedTuple):
    """Two successive measured releases whose states differ. The change may be in any release in between."""

    before: str
    after: str
    untried: list[str]
    unmeasurable: list[str]


class Probe(NamedTuple):
    version: str
    lines: frozenset[Line]


def steps(versions: Sequence[str], seen: Mapping[str, Seen]) -> Iterator[Step]:
    measured = [place for place, version in enumerate(versions) if version in seen and seen[version].state]
    for low, high in pairwise(measured):
        before, *inside, after = versions[low : high + 1]
        if seen[before].state != seen[after].state:
            untried = [version for version in inside if version not in seen]
            yield Step(before, after, untried, [version for version in inside if version in seen])


@dataclass(frozen=True)
class Search:
    """Each move gives its probes, the most useful first. Making one changes the rest."""

    versions: Sequence[str]
    """Oldest first."""
    seen: Mapping[Line, Mapping[str, Seen]]
    suspects: Mapping[Line, Collection[str]] = field(default_factory=dict)
    """The releases at which a line is reported to change."""

    def scanning(self) -> Iterator[Probe]:
        return self.whole(self.versions)

    def bisecting(self) -> Iterator[Probe]:
        ends = {line: self._open_end(line) for line in self.seen}
        for version in self.versions:
            yield from self.probe(version, (line for line, end in ends.items() if end == version))
        yield from self.narrowing()

    def whole(self, versions: Iterable[str]) -> Iterator[Probe]:
        for version in versions:
            yield from self.probe(version, self.seen)

    def narrowing(self, wanted_whole: Collection[str] = ()) -> Iterator[Probe]:
        """The narrowest step first, while the virtualenvs around it are still in the cache."""
        found = [(line, step) for line, seen in self.seen.items() for step in steps(self.versions, seen)]
        for line, step in sorted(found, key=lambda pair: len(pair[1].untried)):
            if version := self._inside(line, step, wanted_whole):
                around = (other for other, it in found if version in (it.before, *it.untried, it.after))
                yield from self.probe(version, self.seen if version in wanted_whole else around)

    def renewing(self) -> Iterator[Probe]:
        """The later side of each step that an earlier bench measured. Narrowing then takes care of the other."""
        found = [
            (line, step.after) for line, seen in self.seen.items() for step in steps(self.versions, seen)
        ]
        for version in reversed(self.versions):
            yield from self.probe(version, (line for line, after in found if after == version))

    def gaps(self, stride: int, pins: Collection[str]) -> list[list[str]]:
        """For each gap between releases that are pinned or measured whole, the fewest that close it, newest first."""
        fixed = [
            place
            for place, version in enumerate(self.versions)
            if version in pins or not any(self.lacks(line, version) for line in self.seen)
        ]
        return [
            [self.versions[low + (high - low) * part // parts] for part in range(1, parts)]
            for low, high in reversed(list(pairwise(fixed)))
            if (parts := math.ceil((high - low) / stride)) > 1
        ]

    def probe(self, version: str, lines: Iterable[Line]) -> Iterator[Probe]:
        """Of those lines that lack the release, if any does."""
        if lacking := frozenset(line for line in lines if self.lacks(line, version)):
            yield Probe(version, lacking)

    def lacks(self, line: Line, version: str) -> bool:
        return version not in self.seen[line] or self.seen[line][version].stale

    def _open_end(self, line: Line) -> str | None:
        """The release to try, until the line has a measured one near each end of the range."""
        seen, versions = self.seen[line], self.versions
        for _ in ("oldest", "newest"):
            end = next((each for each in _inwards(versions) if each not in seen or seen[each].state), None)
            if end is None or end not in seen:
                return end
            versions = versions[: versions.index(end) : -1]
        return None

    def _inside(self, line: Line, step: Step, preferred: Collection[str]) -> str | None:
        """The release that tells the most about a step."""
        if stale := [side for side in (step.before, step.after) if self.lacks(line, side)]:
            # Beside a fresh side, the bench may be all that changed. Two stale sides are as good as they were.
            return stale[0] if len(stale) == 1 else None
        for choice in (self.suspects.get(line, ()), preferred):
            if found := [version for version in step.untried if version in choice]:
                return found[len(found) // 2]
        # Halving the widest untried stretch leaves a run of broken releases sooner than walking it.
        stretches = [
            list(run) for untried, run in groupby(self.versions, set(step.untried).__contains__) if untried
        ]
        widest = max(stretches, key=len, default=None)
        return widest[(len(widest) - 1) // 2] if widest else None


def _inwards(versions: Sequence[str]) -> list[str]:
    """Ever longer strides from an end, so that a broken adapter does not cost an install of every release."""
    offsets = [0, *(1 << power for power in range(len(versions).bit_length())), len(versions) - 1]
    return [versions[offset] for offset in offsets if 0 <= offset < len(versions)]
