"""What other columns say about a cell: what makes a red one pass, and which setting a pass depends on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from fwbench.render.fixes import help_for
from fwbench.render.wording import count
from fwbench.results.schema import Result
from fwbench.results.table import (
    FAILING,
    HARDENED,
    REFERENCE,
    UNMEASURED,
    Column,
    Table,
    in_gallery,
    is_local,
    label,
    marks,
    passes,
    same_scenario,
    turned_red,
    version_order,
)
from fwbench.text import some_named

__all__ = ["Advice", "Adviser", "Witness"]

_Build = tuple[str, str]


class Witness(NamedTuple):
    """Another cell that says something about the one in hand."""

    column: Column
    result: Result
    recorded: bool
    """It comes from the baseline, and was not measured for this report."""
    costs: Sequence[str] = ()
    """Of a remedy: the scenarios that a move to its configuration turns red."""

    @property
    def caption(self) -> str:
        remarks: list[str] = [*marks(self.result)] if passes(self.result) else [label(self.result)]
        remarks += ["from the baseline"] if self.recorded else []
        return f"`{self.column.config}`" + (f" ({', '.join(remarks)})" if remarks else "")

    @property
    def warning(self) -> str:
        return f"which turns red {some_named(self.costs)}" if self.costs else ""

    @property
    def told(self) -> str:
        return f"{self.caption}, {self.warning}" if self.costs else self.caption


class Advice(NamedTuple):
    lead: str
    """A sentence, which `cells` complete if there are any."""
    cells: Sequence[Witness] = ()


class _Lead(NamedTuple):
    """What one release has to say to a red cell of another."""

    build: _Build
    version: Version
    red: bool
    """The cell's configuration is red there too, or was not measured."""
    advice: Advice


class Adviser:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._cells: dict[tuple[str, str], dict[_Build, list[Witness]]] = defaultdict(
            lambda: defaultdict(list)
        )
        """By framework and scenario, then by release, the newest first."""
        self._verdicts: dict[tuple[_Build, str], dict[str, Result]] = defaultdict(dict)
        """By release and configuration. The baseline completes what the report measured."""
        self._costs: dict[tuple[Column, Column], list[str]] = {}
        self._leads: dict[tuple[str, str, str, str], list[_Lead]] = {}
        recorded = table.recorded.frameworks if table.recorded else {}
        sources = [(each, False) for own in table.frameworks.values() for each in own]
        sources += [(each, True) for name in table.frameworks for each in recorded.get(name, [])]
        for column, old in sorted(
            sources, key=lambda each: version_order(each[0].environment.version), reverse=True
        ):
            build = column.build
            for name, result in column.cells.items():
                if result.verdict not in UNMEASURED:
                    self._cells[column.environment.framework, name][build].append(
                        Witness(column, result, old)
                    )
                    self._verdicts[build, column.config].setdefault(name, result)

    def remedies(self, column: Column, result: Result) -> list[Witness]:
        """For a red cell, what passes in the same release."""
        if result.verdict not in FAILING or in_gallery(column.environment):
            return []
        return self._smallest(column, self._comparable(column, result, column.build))

    def by_default(self, column: Column, result: Result) -> list[Witness]:
        """For a pass, the cells of the same release that show it to depend on a setting."""
        if result.verdict != "pass" or column.restores_defaults or in_gallery(column.environment):
            return []
        cells = self._comparable(column, result, column.build)
        reference = next((cell for cell in cells if cell.column.config == REFERENCE), None)
        if reference and reference.result.verdict in FAILING:
            return [reference]
        # A default is to blame only where `reference`, which differs from it in nothing else, passes.
        if reference and reference.result.verdict == "pass":
            return [
                cell for cell in cells if cell.column.restores_defaults and cell.result.verdict in FAILING
            ]
        return []

    def sign(self, column: Column, result: Result) -> str:
        """A key of `wording.SIGNS`, or nothing."""
        return "†" if self.remedies(column, result) else "‡" if self.by_default(column, result) else ""

    def advice(self, column: Column, result: Result) -> Advice | None:
        if failing := self.by_default(column, result):
            if failing[0].column.restores_defaults:
                return Advice("With the framework's default settings it does not pass:", failing)
            cells = self._comparable(column, result, column.build)
            parts = [cell for cell in cells if cell.column.features < column.features]
            if enough := self._smallest(failing[0].column, parts):
                return Advice("It does not pass in `reference`. Of these settings, this is enough:", enough)
            return Advice("Without this configuration it does not pass:", failing)
        if result.verdict not in FAILING or column.environment.agent_of:
            return None
        if remedies := self.remedies(column, result):
            return Advice("Passes with:", remedies)
        tried = _tried(column, self._comparable(column, result, column.build))
        here = (
            f"Nothing measured helps ({count(tried, 'other configuration')})."
            if tried
            else "No remedy was tried here."
        )
        elsewhere = self._elsewhere(column, result)
        if (found := help_for(self.table, column, result)) and found.patch:
            return elsewhere if elsewhere.cells else None
        return Advice(f"{here} {elsewhere.lead}".rstrip(), elsewhere.cells)

    def sentences(self, column: Column, result: Result) -> list[str]:
        """The advice as prose, if there is any."""
        if advice := self.advice(column, result):
            separator = "; " if any(cell.costs for cell in advice.cells) else ", "
            names = separator.join(cell.told for cell in advice.cells)
            return [f"{advice.lead} {names}." if names else advice.lead]
        return []

    def _elsewhere(self, column: Column, result: Result) -> Advice:
        """The newest other release that has a remedy, or in which several configurations were tried in vain."""
        # The same question comes from every release of a long scan.
        question = column.environment.framework, column.config, result.scenario, result.digest
        if question not in self._leads:
            self._leads[question] = list(self._find_leads(column, result))
        own, build = version_order(column.environment.version), column.build
        for lead in self._leads[question]:
            # If an earlier release was not red, this is a regression, and its features are not what helped.
            if lead.build != build and (lead.red or lead.version > own):
                return lead.advice
        return Advice("")

    def _find_leads(self, column: Column, result: Result) -> Iterator[_Lead]:
        for build in self._cells[column.environment.framework, result.scenario]:
            cells = self._comparable(column, result, build)
            if not cells or is_local(cells[0].column.environment):
                continue
            version = cells[0].column.environment.version
            if remedies := self._smallest(column, cells):
                advice = Advice(f"In release {version} it passes with:", remedies)
            elif tried := _tried(column, cells):
                advice = Advice(
                    f"In release {version} nothing measured helps ({count(tried, 'other configuration')})."
                )
            else:
                continue
            red = all(cell.result.verdict in FAILING for cell in cells if cell.column.config == column.config)
            yield _Lead(build, version_order(version), red, advice)

    def _smallest(self, red: Column, cells: Sequence[Witness]) -> list[Witness]:
        """The remedies among `cells`, the mildest and smallest first, without those that only add to another.

        A pass of the provider's comes last, and makes no other needless.
        """
        passing = [
            cell._replace(costs=self._cost(red, cell.column))
            for cell in cells
            if passes(cell.result) and _is_a_fix(red, cell)
        ]

        def needless(cell: Witness) -> bool:
            # A larger set is still news if it keeps the red column's features and the smaller one does not.
            return cell.column.config != HARDENED and any(
                other.column.features < cell.column.features
                and other.result.unearned != "provider"
                and len(other.costs) <= len(cell.costs)
                and (red.features <= other.column.features or not red.features <= cell.column.features)
                for other in passing
            )

        return sorted(
            (cell for cell in passing if not needless(cell)),
            key=lambda cell: (
                cell.result.unearned == "provider",
                len(cell.costs),
                cell.column.config == HARDENED,
                len(cell.column.features),
                cell.column.config,
            ),
        )

    def _cost(self, red: Column, remedy: Column) -> list[str]:
        """Against the red column's configuration in the remedy's release, or else in its own."""
        if (red, remedy) not in self._costs:
            before = self._verdicts[red.build, red.config] | self._verdicts[remedy.build, red.config]
            self._costs[red, remedy] = turned_red(before, self._verdicts[remedy.build, remedy.config])
        return self._costs[red, remedy]

    def _comparable(self, column: Column, result: Result, build: _Build) -> list[Witness]:
        """A release's cells of the very same scenario. What the report measured overrules the baseline."""
        cells = self._cells[column.environment.framework, result.scenario].get(build, [])
        measured = {cell.column.config for cell in cells if not cell.recorded}
        return [
            cell
            for cell in cells
            if (
                cell.column.config not in measured
                and cell.result.digest
                and cell.result.digest == result.digest
                if cell.recorded
                else same_scenario(cell.result, result)
            )
        ]


def _tried(column: Column, cells: Sequence[Witness]) -> int:
    return sum(cell.column.config != column.config and cell.result.verdict != "n/a" for cell in cells)


def _is_a_fix(red: Column, cell: Witness) -> bool:
    """A fault that never arrived proves nothing, unless the feature is there to keep it from arising."""
    removes_it = "shared-tools" in cell.column.features - red.features
    return cell.result.unearned != "unreached" or removes_it
