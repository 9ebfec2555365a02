"""The features that make a failing scenario pass, as the packaged baseline measured them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from packaging.version import Version

from fwbench.envs import Framework
from fwbench.report.advice import Adviser
from fwbench.report.schema import Report
from fwbench.report.table import FAILING, REFERENCE, Column, Table

__all__ = ["Remedy", "remedies"]


class Remedy(NamedTuple):
    config: str
    measured_on: str
    """A release on which `reference` fails and `config` passes."""
    unearned: str | None = None


def remedies(
    baseline: Report, framework: Framework, version: str, failing: Collection[str]
) -> dict[str, list[Remedy]]:
    """By scenario, the smallest first. `failing` are the scenarios that fail on `version`."""
    adviser, has, own = Adviser(Table(baseline)), set(framework.available(version)), Version(version)
    columns = [each for each in adviser.table.columns if not each.companions]
    # What was measured on the release itself comes first, then on later ones, then on earlier ones.
    references = [each for each in columns if each.config == REFERENCE]
    here = [each for each in columns if Version(each.environment.version) == own]
    nearest = [each for each in references if Version(each.environment.version) >= own]
    nearest += [each for each in reversed(references) if each not in nearest]

    def found(name: str, reference: Column) -> Iterator[Remedy]:
        if (red := reference.cells.get(name)) is None:
            return
        refuted = [
            each.features for each in here if name in each.cells and each.cells[name].verdict in FAILING
        ]
        for column, result, _ in adviser.remedies(reference, red):
            if column.features <= has and column.features not in refuted:
                yield Remedy(column.config, column.environment.version, result.unearned)

    best = {name: next(filter(None, (list(found(name, each)) for each in nearest)), []) for name in failing}
    return {name: each for name, each in best.items() if each}
