"""Measuring some lines on some releases, as entries of a history."""

import errno
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from fwbench import envs, runner
from fwbench.errors import UserError
from fwbench.releases.model import Entry, Line, Stamp
from fwbench.releases.stamps import builtin, stamp_of
from fwbench.results.repeats import Cell, merge_repeats, rate
from fwbench.results.schema import Environment, Report, Result
from fwbench.results.table import REFERENCE, UNMEASURED
from fwbench.runner.planning import Subject

__all__ = ["Bench", "Sample"]

_TRIES = 3
_EXHAUSTED = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE, errno.EROFS)
_NO_INSTALL = "install failed: "
# uv tells why only in words. A download that fails inside a build is the index's fault again.
_RELEASES_OWN = re.compile(
    r"(?!.*Failed to (fetch|download)).*(No solution found|Failed to build|can't be installed|not what was asked)"
)
_NOT_STORED = (
    "the machine or the package index is at fault, so nothing was stored of it; mend that and run it again"
)


@dataclass(frozen=True)
class Sample:
    entries: dict[Line, Entry]
    results: dict[Line, Result]
    environments: dict[str, Environment]
    """By configuration."""
    setups: dict[Line, dict[str, str]]
    """Those of the adapter's that bear on the line's scenario."""
    problem: str | None
    """Why nothing ran."""

    def confirming(self, line: Line, first: Entry, earlier: Sequence[Entry]) -> Entry:
        """This sample's repeats confirm the verdict of `first`, or show it to be `flaky`.

        `earlier` has the entry of the release before, if there is one.
        """
        again = self.results[line]
        if again.verdict in ("error", "skipped"):
            return first
        if first.verdict in ("flaky", again.verdict):
            return replace(first, confirmed=True)
        joined = merge_repeats(
            [Cell(first.verdict, first.detail, blame=first.blame, rule=first.rule), Cell.of(again)]
        )
        counts = Counter(joined.tally)
        ((mostly, times),) = counts.most_common(1)
        # One lucky repeat must not hide a release that has begun to fail.
        as_before = mostly == "pass" or all(each.verdict == mostly for each in earlier)
        rare = not first.race and counts.total() - times == 1 and as_before
        return replace(_entry(joined, first.stamp, first.setups), race=first.race, confirmed=True, rare=rare)


@dataclass(frozen=True)
class Bench:
    """A fault of the machine or of the package index raises `UserError`, so that no release is blamed for it."""

    framework: str
    request: runner.Request
    """The Python and the number of jobs."""
    fixed: str
    """A release that is known to work."""
    stamps: Mapping[Line, Stamp]

    def stamped(self, lines: Collection[Line]) -> "Bench":
        """With today's stamps of `lines`. Timing can vary a cell, so a stamp stays if any of a few tries gives it."""
        taken: dict[Line, Stamp] = {}
        for _ in range(_TRIES):
            left = [it for it in lines if it not in taken or taken[it] != self.stamps.get(it, taken[it])]
            results = _by_line(self._measure(self.fixed, left)) if left else {}
            taken |= {line: stamp_of(it) for line, it in results.items() if it.verdict not in UNMEASURED}
        for line in (each for each in lines if each not in taken):
            raise self._unsound(results[line])
        return replace(self, stamps=taken)

    def sample(
        self, version: str, lines: Collection[Line], repeat: int = 1, as_of: str | None = None
    ) -> Sample:
        """With `as_of`, the other packages are those of that release's day."""
        report = self._measure(version, lines, repeat, as_of)
        results, by_id = _by_line(report), {each.id: each for each in report.environments}
        errors = [line for line, result in results.items() if result.verdict == "error"]
        if errors and not results[errors[0]].detail.startswith(_NO_INSTALL):
            (control,) = self._measure(self.fixed, errors[:1]).results
            if control.verdict == "error":
                raise self._unsound(control)
        environments = {result.config: by_id[result.environment] for result in report.results}
        # An adapter that started has described its configuration.
        started = any(
            it.verdict != "error" or it.config in environments[it.config].configs for it in report.results
        )
        setups = {line: _setups(environments[line.config], line) for line in results}
        return Sample(
            {
                line: _entry(Cell.of(it), self.stamps[line], setups[line].values())
                for line, it in results.items()
            },
            results,
            environments,
            setups,
            # A feature's own packages may fail where the release is sound.
            report.results[0].detail if not started and REFERENCE in environments else None,
        )

    def _measure(
        self, version: str, lines: Collection[Line], repeat: int = 1, as_of: str | None = None
    ) -> Report:
        request = replace(
            self.request,
            targets=[f"{self.framework}=={version}"],
            configs=sorted({line.config for line in lines}),
            scenarios=sorted({line.scenario for line in lines}),
            allow_absent=True,
        )
        plan = runner.plan(request)
        if as_of:
            plan = replace(plan, subjects=[_as_of(subject, as_of) for subject in plan.subjects])
        plan = plan.only((cell[:3] for cell in plan.cells() if cell[1:3] in lines), repeat)
        report = runner.measure(replace(plan, quiet=True))
        for result in report.results:
            # Not a cell that was played, since some scenarios feign a full disk.
            if result.verdict == "error" and not result.cases and _is_outside(result.detail):
                raise UserError(f"cannot measure {self.framework} {version}: {result.detail}", _NOT_STORED)
        return report

    def _unsound(self, result: Result) -> UserError:
        place = f"`{result.scenario}` on {self.framework} {self.fixed}, which is known to work"
        return UserError(f"cannot measure {place}: {result.detail}", _NOT_STORED)


def _is_outside(detail: str) -> bool:
    """An install counts against a release only for a reason that is known to be the release's."""
    if any(os.strerror(each) in detail for each in _EXHAUSTED):
        return True
    return detail.startswith(_NO_INSTALL) and not _RELEASES_OWN.match(detail.removeprefix(_NO_INSTALL))


def _by_line(report: Report) -> dict[Line, Result]:
    return {Line(result.config, result.scenario): result for result in report.results}


def _entry(cell: Cell, stamp: Stamp, setups: Iterable[str]) -> Entry:
    detail = "" if cell.verdict == "pass" else cell.detail
    if cell.verdict == "flaky" and cell.tally:  # which an entry does not keep
        detail = f"{rate(cell.tally)}: {detail}"
    return Entry(
        cell.verdict,
        stamp,
        detail,
        cell.known_race,
        cell.unearned,
        blame=cell.blame,
        rule=cell.rule,
        setups=tuple(dict.fromkeys(setups)),
    )


def _setups(environment: Environment, line: Line) -> dict[str, str]:
    declared = environment.configs[line.config].setups if line.config in environment.configs else {}
    scenario = builtin().get(line.scenario)
    return {key: declared[key] for key in (*scenario.needs, scenario.file.guardrail) if key in declared}


def _as_of(subject: Subject, version: str) -> Subject:
    spec = subject.spec
    assert spec is not None
    name = f"{spec.id}-as-of-{version}"
    # The packages of that day may need more than they require.
    more = envs.load_matrix().framework(spec.framework).additions(version)
    companions = tuple(dict.fromkeys([*spec.companions, *(it for each in more for it in each.companions)]))
    spec = replace(spec, id=name, lock=None, pinned=False, as_of=version, companions=companions)
    return replace(subject, id=name, spec=spec)
