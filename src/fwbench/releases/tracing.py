"""Tells whether the framework, a companion or our adapter made a verdict change.

Each release is installed with the other packages of its own day, so they move with it. To tell the two apart, the
release that came out first is measured once more, with the packages of the other's day. If its verdict follows them,
a companion is the cause.
"""

import datetime
from collections.abc import Collection, Mapping

from packaging.utils import canonicalize_name

from fwbench.releases.model import History, Line, Origin, Trace
from fwbench.releases.sampling import Bench, Sample
from fwbench.results.schema import Environment

__all__ = ["trace"]

_KEYS = {"missing": "no idempotency key", "used": "an idempotency key"}


def trace(
    bench: Bench, history: History, lines: Collection[Line], sides: Mapping[str, Sample], distribution: str
) -> Trace:
    """`lines` are of one configuration, and differ between the two `sides`, of which the older comes first."""
    (before, old), (after, new) = sides.items()
    (config,) = {line.config for line in lines}
    moved = _moved(old.environments[config], new.environments[config], distribution)
    both = [line for line in lines if all(history.entries[line][side].verdict != "n/a" for side in sides)]
    setups = {line.scenario: switch for line in sorted(both) if (switch := _switch(old, new, line))}
    origins: dict[str, Origin] = {
        line.scenario: "framework" if line in both and line.scenario not in setups else "mechanism"
        for line in sorted(lines)
    }
    # Packages that carry the framework's own version number are parts of it.
    if both and any(versions != (before, after) for versions in moved.values()):
        first, second = sorted(sides, key=lambda side: history.releases[side].date or datetime.date.min)
        crossed = bench.sample(first, both, as_of=second)
        for line in both:
            entries, state = history.entries[line], crossed.entries[line].state
            if state != entries[first].state:
                origins[line.scenario] = "companion" if state == entries[second].state else "unclear"
    return Trace(origins, moved, setups)


def _moved(old: Environment, new: Environment, distribution: str) -> dict[str, tuple[str | None, str | None]]:
    names = (old.packages.keys() | new.packages.keys()) - {canonicalize_name(distribution)}
    versions = {name: (old.packages.get(name), new.packages.get(name)) for name in sorted(names)}
    return {name: pair for name, pair in versions.items() if pair[0] != pair[1]}


def _switch(old: Sample, new: Sample, line: Line) -> tuple[str, str] | None:
    """What our adapter does for this scenario on each side, as far as that differs."""
    before, after = old.setups[line], new.setups[line]
    pairs = [(before.get(need, ""), after.get(need, "")) for need in before | after]
    # A key counts only where it decided: it made the service ignore a call that, on the other side, had none.
    if (keys := (_key(old, line), _key(new, line))) in (("missing", "used"), ("used", "missing")):
        pairs.append((_KEYS[keys[0]], _KEYS[keys[1]]))
    differing: list[tuple[str, str]] = []
    for was, now in pairs:
        if was != now and not any(was in told[0] and now in told[1] for told in differing):
            differing.append((was, now))
    gone, come = ("; ".join(filter(None, (pair[side] for pair in differing))) for side in (0, 1))
    return (gone, come) if differing else None


def _key(sample: Sample, line: Line) -> str:
    found = {case.key for case in sample.results[line].cases if case.variant == "attack"}
    return next((each for each in ("used", "missing") if each in found), "")
