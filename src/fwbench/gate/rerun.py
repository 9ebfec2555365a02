"""A changed cell is measured again before it is reported, so that a race shows as `flaky`."""

from collections.abc import Callable, Iterable

from fwbench import runner
from fwbench.render.wording import count
from fwbench.results.behaviour import differences
from fwbench.results.compare import Comparison
from fwbench.results.repeats import Cell, merge_repeats
from fwbench.results.rule import rests_on_a_rate, tally
from fwbench.results.schema import Report, Result
from fwbench.results.table import Key, key
from fwbench.text import say

__all__ = ["REPEATS", "confirm", "settle"]

REPEATS = 5
"""How often a cell has been measured before a change in it is believed."""
RATE_REPEATS = 30
"""The same, for a regression that is only a race showing more often."""


def settle(
    report: Report,
    plan: runner.Plan,
    compared: Callable[[Report], Comparison],
    both: bool,
    behaviour: bool = False,
) -> Report:
    """`report`, once every change that `compared` finds in it rests on enough repeats.

    With `both`, the old cells are in `report` too, and are measured again as well. With `behaviour`, so is
    one cell for each change in behaviour.
    """
    tried: set[tuple[Key, int]] = set()
    # A rerun can turn a cell `flaky`, which raises the question of a rate, or is news to its other neighbour.
    while True:
        wanted: dict[int, list[Result]] = {}
        comparison = compared(report)
        examples = [each.cells[0] for each in differences(comparison)] if behaviour else []
        for change in [*comparison.verdict_changes, *examples]:
            old, new = change.old, change.cell
            assert old is not None
            by_chance = change.kind in ("regression", "edited") and rests_on_a_rate(old, new)
            repeats = RATE_REPEATS if by_chance else REPEATS
            for side in (old, new) if both else (new,):
                if (key(side), repeats) not in tried:
                    tried.add((key(side), repeats))
                    wanted.setdefault(repeats, []).append(side)
        if not wanted:
            return report
        for repeats, cells in wanted.items():
            report = confirm(report, plan, cells, repeats)


def confirm(
    report: Report, plan: runner.Plan, changed: Iterable[Result | None], repeats: int = REPEATS
) -> Report:
    """`report`, with more repeats of those `changed` cells that have too few."""
    keys = {key(each) for each in changed if each}
    # Nothing runs for `n/a`, so a rerun could not change it.
    totals = {key(each): tally(each).total() for each in report.results if each.verdict != "n/a"}
    done = {cell: total for cell, total in totals.items() if cell in keys and total < repeats}
    if not done:
        return report
    say(f"measuring {count(len(done), 'changed cell')} again", err=True)
    again = {
        key(each): each for each in runner.measure(plan.only(done, repeats - min(done.values()))).results
    }
    results = [_joined(each, again[key(each)]) if key(each) in again else each for each in report.results]
    return report.model_copy(update={"results": results})


def _joined(first: Result, second: Result) -> Result:
    return first.model_copy(update=vars(merge_repeats([Cell.of(first), Cell.of(second)])))
