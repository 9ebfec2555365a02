"""What does not pass on a framework's newest release, each with its cause and its fix.

The history knows the verdicts. Which features and which code mend one is known from reports, which may be of another
release: a fix then says where it was measured.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from fwbench.releases.model import Entry, Line
from fwbench.render.advice import Adviser, Witness
from fwbench.render.fixes import Help, help_for
from fwbench.results import causes
from fwbench.results.schema import Environment, Result
from fwbench.results.table import FAILING, REFERENCE, Column, Key, Table, is_local, key, version_order
from fwbench.site.chronicle import Chronicle, is_red

__all__ = ["Evidence", "Failure", "Remedy", "failures"]


class Remedy(NamedTuple):
    help: Help | None
    version: str
    """The release that it was measured on."""
    configs: Sequence[Witness]
    """The configurations that pass there."""


class Failure(NamedTuple):
    line: Line
    version: str
    """The last release on which the line was measured: the newest, unless the bench has a gap there."""
    entry: Entry
    cause: str | None
    remedy: Remedy | None
    cell: Key | None
    """The same cell on the front page."""
    since: str
    """The first of the measured releases that have this verdict without a break."""
    last_pass: str | None


class Evidence:
    """The front page's report, and after it the baseline, which has tried more configurations."""

    def __init__(self, table: Table) -> None:
        self._front = table
        self._advisers = [Adviser(each) for each in (table, table.recorded) if each]

    def remedy(self, result: Result, entry: Entry, sound: str | None) -> Remedy | None:
        """`sound` is the last release that was not red. What helped before it, helped against another fault."""
        found = [
            Remedy(help_for(adviser.table, column, cell), cell.version, adviser.remedies(column, cell))
            for adviser in self._advisers
            for column, cell in list(_red_cells(adviser.table, result, entry))[-1:]
            if not sound or version_order(cell.version) > version_order(sound)
        ]
        return next((each for each in found if each.help or each.configs), None)

    def cause(self, result: Result) -> str | None:
        """For an entry that does not say which rule it broke: that of a cell of its release, or with its very words."""
        columns = (each for adviser in self._advisers for each in _published(adviser.table, result))
        cells = [cell for each in columns if (cell := each.cells[result.scenario]).verdict == result.verdict]
        own = (each.cause for each in cells if each.version == result.version)
        alike = (
            _cause(result.model_copy(update={"rule": each.rule}))
            for each in cells
            if each.detail == result.detail
        )
        return next(filter(None, chain(own, alike)), None)

    def link(self, witness: Witness) -> Key | None:
        """Its cell on the front page, which says what the configuration is."""
        return None if witness.recorded or witness.column not in self._front.columns else key(witness.result)

    def cell(self, result: Result, entry: Entry) -> Key | None:
        cells = (cell for _, cell in _red_cells(self._front, result, entry))
        return next((key(each) for each in cells if each.version == result.version), None)


def _published(table: Table, result: Result) -> Iterator[Column]:
    """The framework's `reference` columns that have the scenario, the oldest release first."""
    for column in table.frameworks.get(result.framework, []):
        plain = column.config == REFERENCE and not is_local(column.environment) and not column.companions
        if plain and result.scenario in column.cells:
            yield column


def _red_cells(table: Table, result: Result, entry: Entry) -> Iterator[tuple[Column, Result]]:
    """On the very same scenario."""
    for column in _published(table, result):
        cell = column.cells[result.scenario]
        if cell.verdict in FAILING and cell.digest.startswith(entry.stamp.scenario):
            yield column, cell


def failures(chronicle: Chronicle, evidence: Evidence) -> list[Failure]:
    found = []
    for line, spans in chronicle.spans.items():
        if line.config != REFERENCE or not spans or not is_red(spans[-1].entry):
            continue
        version, entry = spans[-1].measured[-1], spans[-1].entry
        result = chronicle.result(line, version, entry)
        passes = [
            each.measured[-1]
            for each in spans
            if each.entry.state == "pass" and each.entry.stamp == entry.stamp
        ]
        sound = [each.measured[-1] for each in spans if not is_red(each.entry)]
        found.append(
            Failure(
                line,
                version,
                entry,
                _cause(result) if entry.rule else evidence.cause(result),
                evidence.remedy(result, entry, sound[-1] if sound else None),
                evidence.cell(result, entry),
                spans[-1].measured[0],
                passes[-1] if passes else None,
            )
        )
    return found


def _cause(result: Result) -> str | None:
    known = causes.load().get(result.framework)
    environment = Environment(
        id=result.environment,
        framework=result.framework,
        version=result.version,
        python="",
        platform="",
        packages={},
    )
    return known.of(Column(environment, REFERENCE, {}), result) if known else None
