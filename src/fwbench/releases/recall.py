"""Measures the cells of the known bugs, one release at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fwbench import runner
from fwbench.catalog.runs import is_explored
from fwbench.errors import UserError
from fwbench.releases.known_bugs import Bug
from fwbench.results.schema import Result
from fwbench.results.table import UNMEASURED

__all__ = ["Finding", "recall"]


class Finding(NamedTuple):
    bug: Bug
    bad: Result
    good: Result | None

    @property
    def unseen(self) -> str | None:
        return self.bug.unseen(self.bad, self.good)

    @property
    def measured(self) -> bool:
        return not any(each and each.verdict in UNMEASURED for each in (self.bad, self.good))


def recall(
    bugs: Sequence[Bug],
    plan_of: Callable[[runner.Request], runner.Plan],
    request: runner.Request,
    source: Path | str,
) -> Iterator[Finding]:
    """Every entry is checked before the first install. `source` names the list in errors."""

    def planned(bug: Bug, target: str) -> runner.Plan:
        cell = replace(request, targets=[target], configs=[bug.config], scenarios=[bug.scenario])
        try:
            return plan_of(replace(cell, explore=is_explored(bug.scenario)))
        except UserError as error:
            raise UserError(f"{source}: the entry of {bug.report}: {error.message}", error.hint) from None

    plans = [[planned(bug, target) for target in (bug.bad, bug.good) if target] for bug in bugs]
    for bug, sides in zip(bugs, plans, strict=True):
        bad, *good = (_cell(bug, runner.measure(plan).results, source) for plan in sides)
        yield Finding(bug, bad, good[0] if good else None)


def _cell(bug: Bug, results: Sequence[Result], source: Path | str) -> Result:
    """A point of `--explore` is measured beside its run without a fault."""
    for each in results:
        if each.scenario == bug.scenario:
            return each
    measured = ", ".join(f"`{each.scenario}`" for each in results)
    raise UserError(
        f"{source}: the entry of {bug.report}: no cell is `{bug.scenario}`", f"measured: {measured}"
    )
