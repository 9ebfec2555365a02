"""The features that make a failing scenario pass, as the packaged baseline measured them."""

import json
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from packaging.version import Version

from fwbench.envs import Framework
from fwbench.files import read_text
from fwbench.report.advice import Adviser
from fwbench.report.schema import Report
from fwbench.report.store import MAX_REPORT_BYTES
from fwbench.report.table import FAILING, REFERENCE, Column, Table
from fwbench.resources import data_path
from fwbench.schema import validate

__all__ = ["Remedy", "recorded", "remedies"]

_BASELINE = "reports/baseline.json"


class Remedy(NamedTuple):
    config: str
    measured_on: str
    """A release on which `reference` fails and `config` passes."""
    unearned: str | None = None


def recorded(framework: str, scenarios: Collection[str]) -> Report:
    """The baseline's verdicts on these scenarios, without their cases.

    Parsing all of it would take a third of an audit's second. `store.pieces` writes one result a line.
    """
    head, results = _baseline()
    own = f'"framework": "{framework}"'
    cells = [json.loads(each + "}") for each in results if own in each]
    data = head | {
        "environments": [each for each in head["environments"] if each["framework"] == framework],
        "results": [each for each in cells if each["scenario"] in scenarios],
    }
    return validate(Report, data, data_path(_BASELINE), newest_format=2)


@cache
def _baseline() -> tuple[dict[str, list[dict[str, object]]], list[str]]:
    head, _, results = read_text(data_path(_BASELINE), MAX_REPORT_BYTES).partition(',\n "results": [\n')
    return json.loads(head + "}"), [line.partition(', "cases": [')[0] for line in results.split("\n")]


def remedies(
    baseline: Report, framework: Framework, version: str, digests: Mapping[str, str]
) -> dict[str, list[Remedy]]:
    """By scenario, the smallest first. `digests` are today's, of the scenarios that fail on `version`."""
    adviser, has, own = Adviser(Table(baseline)), set(framework.available(version)), Version(version)
    columns = [each for each in adviser.table.columns if not each.companions]
    # What was measured on the release itself comes first, then on later ones, then on earlier ones.
    references = [each for each in columns if each.config == REFERENCE]
    here = [each for each in columns if Version(each.environment.version) == own]
    nearest = [each for each in references if Version(each.environment.version) >= own]
    nearest += [each for each in reversed(references) if each not in nearest]

    def found(name: str, reference: Column) -> Iterator[Remedy]:
        red = reference.cells.get(name)
        if red is None or red.digest != digests[name]:
            return
        refuted = [
            each.features for each in here if name in each.cells and each.cells[name].verdict in FAILING
        ]
        for column, result, _ in adviser.remedies(reference, red):
            if column.features <= has and column.features not in refuted:
                yield Remedy(column.config, column.environment.version, result.unearned)

    best = {name: next(filter(None, (list(found(name, each)) for each in nearest)), []) for name in digests}
    return {name: each for name, each in best.items() if each}
