"""From a project's packages to an audit of each framework among them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from packaging.utils import canonicalize_name
from packaging.version import Version

from fwbench import envs
from fwbench.audit import findings
from fwbench.audit.companions import Drift, drifts
from fwbench.audit.findings import Finding, Upgrade
from fwbench.audit.packages import A_FOLDER, Listed, copies, mentions, parsed
from fwbench.audit.project import INSTEAD, Project, below
from fwbench.audit.remedies import Remedy, remedies
from fwbench.catalog import Scenario
from fwbench.releases import stamps, storing, wording
from fwbench.releases.model import History, Line
from fwbench.resources import data_path
from fwbench.results import store as reports
from fwbench.results.table import REFERENCE

__all__ = ["Audit", "Audited", "Gap", "audit"]

_FIXABLE = 1
_NOT_COVERED = 3


@dataclass(frozen=True)
class Gap:
    """Why there is no answer."""

    kind: Literal["not-a-release", "not-covered", "no-framework", "disagrees", "unread"]
    reason: str
    hint: str


@dataclass(frozen=True)
class Audited:
    """One copy of a framework."""

    framework: str
    listed: Listed
    history: History | None
    chosen: Literal["installed", "newest", "final"] | None = None
    """How a release was chosen for a range, or for a pre-release that the history lacks."""
    newer: Sequence[str] = ()
    """Later releases that the range allows too, and that have no verdict."""
    release: str | None = None
    """As the history spells it."""
    gap: Gap | None = None
    findings: Sequence[Finding] = ()
    unknown: Sequence[str] = ()
    """The scenarios without a verdict on this release."""
    stale: Sequence[str] = ()
    upgrades: Sequence[Upgrade] = ()
    drifts: Sequence[Drift] = ()

    @property
    def failing(self) -> list[Finding]:
        """The earliest fix first."""
        found = [each for each in self.findings if each.fails]
        return sorted(found, key=lambda it: (not it.better, [Version(each.first) for each in it.better]))

    @cached_property
    def remedies(self) -> Mapping[str, list[Remedy]]:
        """On demand, since the baseline is slow to load."""
        if not (self.release and self.failing):
            return {}
        baseline = reports.load(data_path("reports/baseline.json"), [self.framework])
        framework = envs.load_matrix().framework(self.framework)
        return remedies(baseline, framework, self.release, [each.scenario for each in self.failing])

    @property
    def yanked(self) -> bool:
        version = parsed(self.listed.version)
        return bool(version and self.history and Version(version.public) in map(Version, self.history.yanked))

    @property
    def move(self) -> Upgrade | None:
        """The upgrade to recommend."""
        best = findings.best(self.upgrades)
        return best if best and (best.gain > 0 or self.yanked) else None

    @property
    def is_whole(self) -> bool:
        """Not where a later release passes, and the history cannot tell whether the release is why."""
        undecided = any(each.doubtful_fix for each in self.failing)
        return not (self.gap or self.unknown or undecided or self.newer or self.chosen == "final")


@dataclass(frozen=True)
class Audit:
    scenarios: Mapping[str, Scenario]
    frameworks: Sequence[Audited]
    gaps: Sequence[Gap]
    """Those of the project as a whole."""
    notes: Sequence[str]

    @property
    def status(self) -> int:
        if any(each.better for audited in self.frameworks for each in audited.findings):
            return _FIXABLE
        return 0 if not self.gaps and all(each.is_whole for each in self.frameworks) else _NOT_COVERED


def audit(project: Project, store: Path, threats: Sequence[str] = ()) -> Audit:
    known = {name: each for name, each in envs.load_matrix().frameworks.items() if each.source == "index"}
    scenarios = {each.name: each for each in stamps.builtin().select((), (), threats)}
    audited = [it for name, each in known.items() for it in _framework(name, each, project, store, scenarios)]
    gaps, notes, found = [], [], {name for each in audited for name in (each.framework, each.listed.name)}
    for each in (it for listing in project.listings for it in listing if it.name not in found):
        if each.constraint and each.name in (*known, *(it.distribution for it in known.values())):
            notes.append(f"{each.place}: `{each.name}` is only a constraint, so it was not audited.")
        elif each.guessed and not (each.constraint or project.complete):
            reason = f"{each.place}: {each.source} that names no package was not audited"
            if each.source == A_FOLDER:  # An exported lock lists the project itself as `-e .`.
                notes.append(f"{reason}.")
            else:
                gaps.append(Gap("not-a-release", reason, "write it as `NAME @ URL`, or use `--interpreter`"))
    for name, framework in known.items():
        gaps += _disagreements(name, framework, project, audited)
        if name not in found:
            gaps += _unread(name, framework, project)
    if not (audited or any(each.kind == "unread" for each in gaps)):
        gaps.append(_no_framework(project, list(known)))
    return Audit(scenarios, audited, gaps, notes)


def _disagreements(
    name: str, framework: envs.Framework, project: Project, audited: Sequence[Audited]
) -> Iterator[Gap]:
    """A lock or a virtualenv that is out of date, or two files that ask for different releases."""
    taken = [each.listed for each in audited if each.framework == name and parsed(each.listed.version)]
    for listing in project.listings if taken else ():
        theirs = mentions(listing, canonicalize_name(framework.distribution), name)
        if theirs and not any(each.admits(it) for each in theirs for it in taken):
            asked = f"{theirs[0].name}{theirs[0].allowed or f'=={theirs[0].version}'}"
            reason = f"{theirs[0].place}: `{asked}` was not audited. It disagrees with {taken[0].place}"
            hint = "make them agree, or audit each with `fwbench audit FILE` or `--interpreter`"
            yield Gap("disagrees", reason, hint)


def _unread(name: str, framework: envs.Framework, project: Project) -> Iterator[Gap]:
    if words := mentions(project.unread, framework.distribution, name):
        reason = f"{words[0].place}: it names {name}, but `audit` cannot read this kind of file"
        yield Gap("unread", reason, INSTEAD)


def _no_framework(project: Project, known: Sequence[str]) -> Gap:
    reason, hint = "no framework was found, so nothing was audited", f"an audit knows {', '.join(known)}"
    if project.given == project.folder and not any(project.listings):
        reason = "no lock, `.venv`, `pyproject.toml` or requirements file here lists a package"
        hint = "name such a file, or the project's Python: `fwbench audit --interpreter PATH`"
    elif not project.complete:
        hint += "; one that another package brings in shows only in a lock or a virtualenv"
    if project.given == project.folder and (inner := below(project.given, "*/", "*/*/", "*/*/*/")):
        hint = f"name one of the projects below it ({len(inner)}), as in `fwbench audit {inner[0]}`"
    return Gap("no-framework", f"{project.given}: {reason}", hint)


def _framework(
    name: str, framework: envs.Framework, project: Project, store: Path, scenarios: Mapping[str, Scenario]
) -> Iterator[Audited]:
    """From the first listing that pins the framework, or else the first that names it."""
    distribution = canonicalize_name(framework.distribution)
    used: list[Listed] = []
    for listing in project.listings:
        found = copies(listing, distribution, umbrella=name)
        if found and (not used or any(each.settled for each in found)):
            used, beside = found, listing
        if any(each.settled for each in used):
            break
    history = storing.load(path) if used and (path := storing.find(store, name)) else None
    installed = copies(project.installed, distribution, umbrella=name)
    ranges = [each for listing in project.listings for each in mentions(listing, distribution, name)]
    resolved = (
        _resolved(Audited(name, each, history), installed, [it for it in ranges if not it.settled])
        for each in used
    )
    # Ranges in several groups often come to one release.
    by_release: dict[object, Audited] = {}
    for each in resolved:
        by_release.setdefault(each.listed.version or each.listed, each)
    for each in by_release.values():
        yield _answered(each, scenarios, project.installed if each.chosen == "installed" else beside)


def _resolved(audited: Audited, installed: Sequence[Listed], others: Sequence[Listed]) -> Audited:
    """A range stands for what is installed, or else for the newest covered release that it allows.

    `others` are the ranges in the project's files. Each narrows it, unless that would leave no release.
    """
    listed, history = audited.listed, audited.history
    if listed.settled:
        return audited
    for each in installed:
        if (version := parsed(each.version)) and listed.allowed.contains(version, prereleases=True):
            held = replace(listed, version=each.version, source=each.source)
            return replace(audited, listed=held, chosen="installed")
    if not history:
        return audited
    releases = list(filter(history.recommendable, history.releases))
    for other in (each for each in others if each.marker in (None, listed.marker)):
        if any((both := listed.allowed & other.allowed).filter(releases)):
            listed = replace(listed, allowed=both)
    if not (allowed := list(listed.allowed.filter(releases))):
        return audited
    beyond = {each.version for each in history.beyond()}
    covered = [
        each for each in allowed if each not in beyond and not history.releases[each].problem
    ] or allowed
    listed = replace(listed, version=covered[-1])
    return replace(audited, listed=listed, chosen="newest", newer=allowed[allowed.index(covered[-1]) + 1 :])


def _answered(audited: Audited, scenarios: Mapping[str, Scenario], beside: Sequence[Listed]) -> Audited:
    name, listed, history = audited.framework, audited.listed, audited.history
    if listed.source:
        reason = f"it comes from {listed.source}, and the history knows only published releases"
        return replace(
            audited, gap=Gap("not-a-release", reason, f"measure a checkout: `fwbench run {name}@PATH`")
        )
    version = parsed(listed.version)
    if listed.version and not version:
        return replace(
            audited, gap=Gap("not-a-release", f"`{listed.version}` is no version", "pin a release")
        )
    releases = {Version(each): each for each in history.releases} if history else {}
    audited = replace(audited, release=releases.get(Version(version.public)) if version else None)
    if (
        version
        and version.is_prerelease
        and not audited.release
        and Version(version.base_version) in releases
    ):
        audited = replace(audited, release=releases[Version(version.base_version)], chosen="final")
    if not (
        history and audited.release and (found := findings.findings(history, audited.release, scenarios))
    ):
        return replace(audited, gap=_uncovered(audited))
    today, told = stamps.today(history), {each.scenario for each in found}
    return replace(
        audited,
        findings=found,
        unknown=[each for each in scenarios if each not in told],
        stale=[it.scenario for it in found if it.now.entry.stamp != today.get(Line(REFERENCE, it.scenario))],
        upgrades=findings.upgrades(found),
        drifts=[drift for each in found for drift in drifts(each, beside)],
    )


def _uncovered(audited: Audited) -> Gap:
    name, listed, history = audited.framework, audited.listed, audited.history
    # A range that allows no known release lies where its bounds do.
    bounds = [parsed(listed.version), *(parsed(each.version.removesuffix(".*")) for each in listed.allowed)]
    version = bounds[0] or max(filter(None, bounds), default=Version("0"))
    hint = f"measure it: `fwbench run {name}=={listed.version or 'VERSION'}`"
    if history is None or not history.releases:
        return Gap("not-covered", f"there is no history of {name}", hint)
    covered = [each for each in history.releases if history.recommendable(each) and history.has_verdict(each)]
    later = next((each for each in covered if Version(each) >= version), None)
    if later:
        hint = f"to see what upgrades bring from there on: `echo {name}=={later} | fwbench audit -`"
    if audited.release and (problem := history.releases[audited.release].problem):
        reason = f"it could not be measured: {problem.removesuffix('.')}"
        hint = f"see `fwbench history show {name}`. {wording.NOT_INSTALLED}"
    elif later and later == covered[0]:
        reason = f"it is too old. The first release that is covered is {later}"
    elif audited.yanked:
        reason = "it was yanked from the package index" + (f". Move to {later} or later" if later else "")
    elif audited.release:
        reason = "it has not been measured, and does not lie between two equal verdicts"
        hint = f"measure it: `fwbench run {name}=={audited.release}`"
    elif version >= Version(newest := list(history.releases)[-1]):
        reason = f"it is newer than {newest}, the last release that the history knows"
        hint = f"upgrade fwbench, or {hint}"
    else:
        reason = "the history lists no such release" + (
            f". The next that is covered is {later}" if later else ""
        )
    return Gap("not-covered", reason, hint)
