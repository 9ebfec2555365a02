"""Bisects each configuration of a plan, with one install of a release serving as many of them as it can."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from fwbench import runner
from fwbench.history.bisection import Bisection, bisect
from fwbench.history.span import Series
from fwbench.report.schema import Result, Verdict
from fwbench.report.table import UNMEASURED

__all__ = ["Search", "search"]


@dataclass(frozen=True)
class Search:
    config: str
    found: Bisection
    results: dict[str, Result]
    """By version."""


def search(plan: runner.Plan, releases: Series, measured: Callable[[str, Result], None]) -> list[Search]:
    """`plan` has one scenario. `measured` gets each result, with its version, as it arrives."""
    versions = list(releases.targets)
    cells = {
        (releases.version(subject.spec), config): (subject.id, config, scenario.name)
        for subject in plan.subjects
        for config, (scenario,) in subject.columns.items()
    }
    results: dict[str, dict[str, Result]] = {config: {} for _, config in cells}

    def is_open(config: str) -> bool:
        ends = [results[config].get(version) for version in (versions[0], versions[-1])]
        verdicts = {each.verdict if each else "error" for each in ends}
        return len(verdicts) > 1 or not UNMEASURED.isdisjoint(verdicts)

    def probe(config: str, later: Sequence[str], version: str) -> Verdict:
        if version not in results[config]:
            wanted = [config, *(each for each in later if is_open(each) and version not in results[each])]
            for result in runner.measure(plan.only(cells[version, each] for each in wanted)).results:
                results[result.config][version] = result
                measured(version, result)
        return results[config][version].verdict

    configs = list(results)
    return [
        Search(config, bisect(versions, partial(probe, config, configs[index + 1 :])), results[config])
        for index, config in enumerate(configs)
    ]
