"""A changed cell is measured again before it is reported, so that a race shows as `flaky`."""

import sys
from collections import Counter
from collections.abc import Iterable

from fwbench import runner
from fwbench.report.repeats import Cell, merge_repeats
from fwbench.report.schema import Report, Result, Verdict
from fwbench.report.table import key
from fwbench.report.wording import count

__all__ = ["REPEATS", "confirm"]

REPEATS = 5
"""How often a cell has been measured before a change in it is believed."""


def confirm(report: Report, plan: runner.Plan, changed: Iterable[Result | None]) -> Report:
    """`report`, with more repeats of those `changed` cells that have too few."""
    done = {key(each): _tally(each).total() for each in changed if each and _tally(each).total() < REPEATS}
    if not done:
        return report
    print(f"measuring {count(len(done), 'changed cell')} again", file=sys.stderr)
    again = {
        key(each): each for each in runner.measure(plan.only(done, REPEATS - min(done.values()))).results
    }
    results = [_joined(each, again[key(each)]) if key(each) in again else each for each in report.results]
    return report.model_copy(update={"results": results})


def _tally(result: Result) -> Counter[Verdict]:
    return Counter(result.tally or {result.verdict: 1})


def _joined(first: Result, second: Result) -> Result:
    return first.model_copy(update=vars(merge_repeats([Cell.of(first), Cell.of(second)])))
