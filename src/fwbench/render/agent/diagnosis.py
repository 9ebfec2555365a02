"""All that a report leads with for an agent, whatever its format."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from fwbench.render.agent.findings import Finding, findings
from fwbench.render.agent.tree import Node, tree
from fwbench.render.wording import count
from fwbench.results.gaps import control_failed
from fwbench.results.table import UNMEASURED, Column, Table, is_users_agent

__all__ = ["Diagnosis", "diagnose", "diagnoses", "only_agents"]

_TOLD_UNFIT = 3
"""More scenarios that do not apply are only counted."""


@dataclass(frozen=True)
class Diagnosis:
    column: Column
    tree: Node | None
    """None in a report that has no map."""
    notes: Sequence[str]
    """About the agent as a whole, and about how it was explored and confined."""
    findings: Mapping[int, Finding]
    """By number, the worst first."""
    untested: Sequence[Finding]
    interrupted: bool
    unfit: Sequence[str]
    """Sentences on what does not apply, and on what would make more apply."""

    @property
    def summary(self) -> str:
        """It never says "no findings" alone while something was not tested."""
        tools, cells = self.column.map.tools if self.column.map else (), self.column.cells.values()
        gaps = {"cell": sum(each.verdict in UNMEASURED or control_failed(each) for each in cells)}
        gaps["tool"] = sum(each.status != "listed" for each in tools)
        gaps["function"] = len(self.column.never_called)
        found = count(len(self.findings), "finding") if self.findings else "No findings"
        found += " before the run was interrupted" * self.interrupted
        missing = " and ".join(count(number, noun) for noun, number in gaps.items() if number)
        return f"{found}; {missing} not tested" if missing else found


def diagnoses(table: Table) -> list[Diagnosis]:
    """One for each agent, in its newest release."""
    return [diagnose(table, column) for column in table.headline if is_users_agent(column.environment)]


def only_agents(table: Table) -> bool:
    """Whether the diagnoses tell of every column."""
    return bool(table.columns) and all(
        is_users_agent(each.environment) and each in table.headline for each in table.columns
    )


def diagnose(table: Table, column: Column) -> Diagnosis:
    found = findings(table, column)
    numbered = dict(enumerate((each for each in found if each.tested), 1))
    numbers = defaultdict(list)
    for number, finding in numbered.items():
        for tool in finding.tools:
            numbers[tool].append(number)
    return Diagnosis(
        column,
        tree(column.title, column.map.tools, numbers) if column.map else None,
        list(_notes(column, any(each.cause == "memory-store" for each in found))),
        numbered,
        [each for each in found if not each.tested],
        table.report.run.interrupted,
        list(_unfit(column)),
    )


def _notes(column: Column, store_is_told: bool) -> Iterator[str]:
    config, found = column.environment.configs.get(column.config), column.map
    forgets = found.forgets if found else None
    yield from (each for each in (config.findings if config else ()) if not (forgets and forgets in each))
    if found is None:
        return
    if forgets and not store_is_told:
        yield f"{forgets.removesuffix('.')}."
    yield from (f"Not tested: no run called `{each}`, which `once` names." for each in column.never_called)
    yield from (f"Not explored: {each}" for each in found.left_out)
    if found.held:
        yield f"The confinement held: {', '.join(found.held)}."
    if found.open:
        yield f"The confinement left open: {', '.join(found.open)}."


def _unfit(column: Column) -> Iterator[str]:
    cells = [each for each in column.cells.values() if each.verdict == "n/a"]
    if len(cells) <= _TOLD_UNFIT:
        yield from (f"`{each.scenario}` does not apply: {each.detail}" for each in cells)
        return
    yield f"{len(cells)} scenarios do not apply to this agent; their cells say why."
    if wanted := Counter(each.would_help for each in cells if each.would_help).most_common(5):
        yield f"More would with: {', '.join(f'{what} ({number})' for what, number in wanted)}."
