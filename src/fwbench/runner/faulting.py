"""`--explore` in one configuration: its runs' points are found, measured, and confirmed where they are red."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

import tomlkit

from fwbench.catalog import Scenario, loading, points
from fwbench.catalog.roles import Table
from fwbench.catalog.runs import run_of, selects
from fwbench.errors import UserError
from fwbench.results.repeats import Cell, merge_repeats
from fwbench.results.schema import Report
from fwbench.runner.planning import Bind, Plan, Play

Measure = Callable[[Scenario], Awaitable[Cell]]
_TELLING_FIRST = ("fail", "flaky", "broken", "error", "skipped", "pass", "n/a")


@dataclass
class Faulting:
    runs: Sequence[Scenario]
    """As they are written, before they are bound to an agent."""
    bind: Bind
    wants: Callable[[str], bool]
    scenarios: dict[str, Scenario]
    cells: dict[str, Cell]
    """Both have the runs, and get their points."""
    one_more: Callable[[], None]
    """Told of each point before it is measured."""
    done: Callable[[str, Cell], None]

    async def explore(self, play: Play, measure: Measure) -> None:
        async def point(run: Scenario, name: str, tables: Sequence[Table]) -> None:
            tried = []
            for table in tables:
                scenario = self._scenario(run, name, table)
                tried.append((scenario, await measure(scenario)))
                if tried[-1][1].verdict == "fail":
                    break
            self.scenarios[name], cell = min(tried, key=lambda each: _TELLING_FIRST.index(each[1].verdict))
            self.done(name, cell)

        async with asyncio.TaskGroup() as group:
            for run in self.runs:
                bound = self.scenarios[run.name]
                if self.cells[run.name].verdict != "pass":
                    continue
                found = points.points(run, bound, (await play(points.watched(bound))).ledger)
                for name in filter(self.wants, found):
                    self.scenarios[name] = replace(bound, name=name)
                    self.one_more()
                    group.create_task(point(run, name, found[name]))
        findings = dict.fromkeys(filter(None, (self.cells[name].finding for name in self.scenarios)))
        await asyncio.gather(*(self._confirm(finding, measure) for finding in findings))

    def _scenario(self, run: Scenario, name: str, table: Table) -> Scenario:
        try:
            made = self.bind(replace(loading.from_table(name, table), of_agent=run.of_agent))
        except UserError as error:
            cause = error.message.rpartition("`: ")[2]
            made = replace(run, name=name, unfit=f"No scenario can put the fault there: {cause}.")
        return replace(made, written=table, point_of=self.scenarios[run.name].digest)

    async def _confirm(self, finding: str, measure: Measure) -> None:
        """Its cells are measured again until one is red twice. That one gets the scenario's file."""
        names = [name for name in self.scenarios if self.cells[name].finding == finding]
        for name in names:
            again = await measure(self.scenarios[name])
            self.cells[name] = merge_repeats([self.cells[name], again])
            if again.finding == finding:
                break
        else:
            name = names[0]
        self.cells[name] = replace(self.cells[name], reproducer=tomlkit.dumps(self.scenarios[name].written))


def require_selected(plan: Plan, report: Report) -> None:
    """A moment is known only once its run has been played, so a typo in one shows this late."""
    for pattern in plan.points if plan.points and plan.part is None else ():
        runs = [cell for cell in report.results if selects(run_of(pattern), cell.scenario)]
        if all(cell.verdict == "pass" for cell in runs) and not any(
            selects(pattern, cell.scenario) for cell in report.results
        ):
            raise UserError(
                f"no cell of `--explore` is named `{pattern}`",
                "leave out its last part to see which there are",
            )
