"""The features that make a failing scenario pass, as the packaged baseline measured them."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from fwbench.envs import Framework
from fwbench.render.advice import Adviser
from fwbench.results.schema import Report
from fwbench.results.table import FAILING, HARDENED, REFERENCE, Column, Table

__all__ = ["Remedy", "remedies"]


class Remedy(NamedTuple):
    config: str
    measured_on: str
    """A release on which `reference` fails and `config` passes."""
    here: bool
    """That is the audited release."""
    failed_on: str | None
    """The nearest release before the audited one that tried it, if it failed there."""
    unearned: str | None
    turns_red: Sequence[str]
    """The scenarios that are red with it and not in `reference`, where it was measured."""


def remedies(
    baseline: Report, framework: Framework, version: str, failing: Collection[str]
) -> dict[str, list[Remedy]]:
    """By scenario, the best first. `failing` are the scenarios that fail on `version`."""
    adviser, has, own = Adviser(Table(baseline)), set(framework.available(version)), Version(version)
    hardened = set(framework.expand(framework.hardened or ()))
    columns = sorted((each for each in adviser.table.columns if not each.companions), key=_release)
    # What was measured on the release itself comes first, then on later ones, then on earlier ones.
    references = [each for each in columns if each.config == REFERENCE]
    nearest = [each for each in references if _release(each) >= own]
    nearest += [each for each in reversed(references) if each not in nearest]

    def rank(column: Column) -> tuple[bool, int, bool]:
        return column.config == HARDENED, len(column.features), not column.features <= hardened

    def found(name: str, reference: Column) -> Iterator[Remedy]:
        if (red := reference.cells.get(name)) is None:
            return
        there = _release(reference)
        for column, result, _, costs in sorted(
            adviser.remedies(reference, red), key=lambda each: rank(each.column)
        ):
            trials = _trials(columns, column, name)
            refuted = any(failed and min(own, there) <= each <= max(own, there) for each, failed in trials)
            if column.features <= has and not refuted:
                earlier = [trial for trial in trials if trial[0] < own < there][-1:]
                failed_on = next((str(each) for each, failed in earlier if failed), None)
                yield Remedy(
                    column.config, column.environment.version, there == own, failed_on, result.unearned, costs
                )

    def best(name: str) -> list[Remedy]:
        by_config: dict[str, Remedy] = {}
        for reference in nearest:
            for remedy in found(name, reference):
                by_config.setdefault(remedy.config, remedy)
        return sorted(
            by_config.values(),
            key=lambda each: (bool(each.failed_on), each.unearned == "provider", bool(each.turns_red)),
        )

    return {name: each for name in failing if (each := best(name))}


def _release(column: Column) -> Version:
    return Version(column.environment.version)


def _trials(columns: Sequence[Column], remedy: Column, scenario: str) -> list[tuple[Version, bool]]:
    """Each release that has a verdict with `remedy`, and whether it failed there. A known race counts."""
    return [
        (_release(each), cell.verdict in FAILING or cell.known_race)
        for each in columns
        # `hardened` stands for other features on each release.
        if each.config == remedy.config or each.features == remedy.features
        if (cell := each.cells.get(scenario)) and cell.verdict in (*FAILING, "pass")
    ]
