"""Where a project holds other versions than were measured, of the packages that a change was traced to. Pure."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from fwbench.audit.findings import Finding
from fwbench.audit.packages import Listed, parsed
from fwbench.releases.model import Change
from fwbench.releases.wording import suspects

__all__ = ["Drift", "drifts"]


class Held(NamedTuple):
    package: str
    held: str
    measured: str


class Drift(NamedTuple):
    change: Change
    release: str
    """The side of the change that the audited release is on."""
    packages: list[Held]


def drifts(finding: Finding, listing: Sequence[Listed]) -> Iterator[Drift]:
    """For the change before the audited release and the one after it."""
    own = Version(finding.version)
    passed = [each for each in finding.changes if Version(each.after) <= own][-1:]
    ahead = [each for each in finding.changes if Version(each.before) >= own][:1]
    for change in (*passed, *ahead):
        if change.trace is None or change.origin not in ("companion", "unclear"):
            continue
        release = change.after if change in passed else change.before
        packages = []
        for name in suspects(change.trace.packages):
            old, new = change.trace.packages[name]
            here, across = (new, old) if change in passed else (old, new)
            # A package that carries the framework's own version number is a part of it.
            if here and (old, new) != (change.before, change.after):
                packages += [
                    Held(name, each.version, here)
                    for each in listing
                    if each.name == name and each.version
                    if _differs(each.version, here, across if release != finding.version else None)
                ]
        if packages:
            yield Drift(change, release, packages)


def _differs(held: str, measured: str, across: str | None) -> bool:
    """With `across`, only in its direction: a release far from a change had packages that were further away."""
    mine, theirs, other = parsed(held), parsed(measured), parsed(across)
    if mine is None or theirs is None:
        return held != measured
    return mine != theirs and (other is None or (mine > theirs) == (other > theirs))
