"""The table on standard output."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.catalog.runs import is_explored
from fwbench.render import explored
from fwbench.render import scorecard as told
from fwbench.render.advice import Adviser
from fwbench.render.agent.diagnosis import diagnoses, only_agents
from fwbench.render.agent.text import gallery_lines
from fwbench.render.agent.text import lines as agent_lines
from fwbench.render.fixes import help_for
from fwbench.render.publish import table_of
from fwbench.render.wording import SIGNS, count, legend, likewise, printable, score, totals
from fwbench.results.findings import findings
from fwbench.results.schema import Report, Result, Verdict
from fwbench.results.scorecard import Scorecard, State, scorecard
from fwbench.results.table import (
    FAILING,
    UNMEASURED,
    Column,
    Table,
    differences,
    in_gallery,
    label,
    marks,
    with_results,
)

__all__ = ["Terminal", "print_table"]

MAX_COLUMNS = 120
DETAILED_CELLS = 24
DETAILED_COLUMNS = 2
WHOLE_CONFIGURATIONS = 8
"""A release with more is told as differences from `reference`."""
_GAP = 2
_STYLES: dict[Verdict, str] = {
    "pass": "green",
    "fail": "bold red",
    "broken": "yellow",
    "flaky": "bold yellow",
    "n/a": "dim",
    "skipped": "dim",
    "error": "bold magenta",
}
_STATES: dict[State, str] = {
    "framework": "green",
    "app": "cyan",
    "open": "bold red",
    "absent": "dim",
    "unmeasured": "magenta",
}
_GUARDRAIL_WIDTH, _SYSTEM_WIDTH = 26, 18
_ASCII = str.maketrans(
    {"×": "x", "→": "->", "…": "...", "’": "'", "‡": "+", "├": "+", "└": "+", "─": "-", "│": "|"}
)
_Texts = Mapping[Column, Mapping[str, Text]]
"""What each column shows for each scenario."""


class Terminal:
    """Standard output, for text that may hold markup, escape codes or letters that the locale lacks."""

    def __init__(self) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False)

    def text(self, text: str, style: str = "") -> Text:
        text, encoding = printable(text), self.console.encoding
        if not encoding.startswith("utf"):
            text = text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
        return Text(text, style)

    def line(self, text: str = "", style: str = "") -> None:
        # Not wrapped, so that a command can be copied and a line can be searched for.
        self.console.print(self.text(text, style), soft_wrap=True)

    def item(self, title: str, *lines: str, remarks: Iterable[str] = ()) -> None:
        """One entry of a list under a heading."""
        self.line(f"  {title}")
        for line in lines:
            self.line(f"    {line}")
        for line in remarks:
            self.line(f"    {line}", "dim")


def print_table(report: Report) -> None:
    terminal, apps = Terminal(), {each.id for each in report.environments if in_gallery(each)}
    whole = table_of(report)
    table = Table(
        with_results(report, [each for each in report.results if each.environment not in apps]),
        whole.baseline,
    )
    for diagnosis in diagnoses(table):
        for line in agent_lines(diagnosis, terminal.console.width):
            terminal.line(*line)
    if card := scorecard(table):
        _print_scorecard(terminal, card)
    if table.columns and not only_agents(table):
        _print_cells(terminal, Table(with_results(report, _applying(table.report))), whole)
    for line in gallery_lines(whole, terminal.console.width):
        terminal.line(*line)
    terminal.line(totals(report), "bold")


def _print_scorecard(terminal: Terminal, card: Scorecard) -> None:
    """In as many tables as the width needs."""
    summary, size = told.summary(card), max(1, (terminal.console.width - _GUARDRAIL_WIDTH) // _SYSTEM_WIDTH)
    for start in range(0, len(card.systems), size):
        systems, grid = card.systems[start : start + size], _grid()
        for heading in (count(len(card.scenarios), "guardrail"), *(each.column.heading for each in systems)):
            grid.add_column(terminal.text(heading), overflow="fold")
        for id in card.scenarios:
            cells = (
                Text("\n").join(
                    terminal.text("→ " * step + told.text(grade), _STATES[grade.state])
                    for step, grade in enumerate(told.steps(system, id))
                )
                for system in systems
            )
            grid.add_row(GUARDRAILS[id].name, *cells)
        grid.add_section()
        for state, figures in summary.items():
            own = [told.NAMES[state], *figures[start : start + size]]
            grid.add_row(*(terminal.text(each, _STATES[state]) for each in own))
        terminal.console.print(grid)
        terminal.line()
    meanings = (f"{told.NAMES[state]}: {told.MEANINGS[state]}" for state in summary)
    for line in (*meanings, f"{told.HOW} The report names them, and what they make worse.", ""):
        terminal.console.print(terminal.text(line, "dim"))


def _grid() -> RichTable:
    return RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))


def _applying(report: Report) -> list[Result]:
    """Without the scenarios that apply to an agent in none of its releases."""
    agents = {each.id for each in report.environments if each.agent_of}
    apply = {
        each.scenario for each in report.results if each.verdict != "n/a" or each.environment not in agents
    }
    return [each for each in report.results if each.scenario in apply]


def _print_cells(terminal: Terminal, table: Table, whole_report: Table) -> None:
    adviser = Adviser(table)
    crowded = {
        reference: others
        for framework in table.frameworks
        for reference, others in table.variations(framework).items()
        if len(others) >= WHOLE_CONFIGURATIONS
    }
    whole = [column for column in table.columns if table.reference(column) not in crowded]
    if len(table.rows) > DETAILED_CELLS and all(is_explored(row.name) for row in table.rows):
        for column in table.columns:
            terminal.item(*explored.counts(column))
        terminal.line()
    elif len(whole) > MAX_COLUMNS:
        terminal.line(f"{len(whole)} columns are too many for a terminal: see the report's index.html")
    else:
        room = terminal.console.width - max((len(row.name) for row in table.rows), default=0)
        texts: _Texts = {column: _texts(terminal, adviser, column) for column in whole}
        if not _fits(texts, room) and _fits(folded := _folded(texts), room):
            texts = folded
        for title, columns in _pages(texts, room):
            _print_page(terminal, table, title, {column: texts[column] for column in columns})
        for reference, others in crowded.items():
            _print_differences(terminal, adviser, reference, others)
        _print_legend(terminal, adviser)
    _print_details(terminal, adviser, whole_report)
    _print_unmeasured(terminal, table)


def _shown(adviser: Adviser, column: Column, result: Result) -> str:
    return f"{label(result)} ‡" if adviser.by_default(column, result) else label(result)


def _texts(terminal: Terminal, adviser: Adviser, column: Column) -> dict[str, Text]:
    return {
        name: terminal.text(_shown(adviser, column, cell), _style(cell))
        for name, cell in column.cells.items()
    }


def _style(cell: Result) -> str:
    return "yellow" if cell.verdict == "pass" and set(marks(cell)) - {"app"} else _STYLES[cell.verdict]


def _header(column: Column, titled: bool) -> list[str]:
    features = re.split(r"(?=\+)", column.config)
    return [*([] if titled else [column.title]), column.release, *features]


def _folded(texts: _Texts) -> _Texts:
    """Each mark on a line of its own, under its verdict."""
    return {
        column: {name: Text(text.plain.replace(" (", "\n("), text.style) for name, text in own.items()}
        for column, own in texts.items()
    }


def _fits(texts: _Texts, room: int, titled: bool = False) -> bool:
    def width(column: Column) -> int:
        cells = [line for text in texts[column].values() for line in text.plain.splitlines()]
        return _GAP + max(map(len, [*_header(column, titled), *cells]))

    return sum(map(width, texts)) <= room


def _pages(texts: _Texts, room: int) -> Iterator[tuple[str, Sequence[Column]]]:
    """One table if it fits; otherwise each framework in as many as it needs, under its title."""
    if texts and _fits(texts, room):
        yield "", list(texts)
        return
    for _, columns in groupby(texts, lambda column: column.environment.framework):
        page: list[Column] = []
        for column in columns:
            if page and not _fits({each: texts[each] for each in [*page, column]}, room, titled=True):
                yield column.title, page
                page = []
            page.append(column)
        yield page[0].title, page


def _print_page(terminal: Terminal, table: Table, title: str, texts: _Texts) -> None:
    grid = _grid()
    grid.add_column(terminal.text(title), overflow="fold")
    for column in texts:
        lines = [terminal.text(line) for line in _header(column, bool(title))]
        grid.add_column(Text("\n").join(lines), overflow="fold")
    for row in table.rows_of(texts):
        grid.add_row(
            terminal.text(row.name), *(own.get(row.name, Text("-", "dim")) for own in texts.values())
        )
    terminal.console.print(grid)
    terminal.line()


def _print_differences(terminal: Terminal, adviser: Adviser, reference: Column, others: list[Column]) -> None:
    terminal.line(f"{reference.heading}: what differs from reference, which has {score(reference)}", "bold")
    for column in others:
        terminal.line(f"  {column.config}: {score(column)}")
        groups = defaultdict(list)
        for cell in adviser.table.in_order(differences(column, reference)):
            groups[_shown(adviser, column, cell), cell.verdict].append(cell.scenario)
        for (shown, verdict), names in groups.items():
            terminal.line(f"    {shown}: {', '.join(names)}", _STYLES[verdict])
    terminal.line()


def _print_legend(terminal: Terminal, adviser: Adviser) -> None:
    cells = [(column, cell) for column in adviser.table.columns for cell in column.cells.values()]
    lines = [f"{name}: {meaning}" for name, meaning in legend(adviser.table.report.results).items()]
    if any(adviser.by_default(*each) for each in cells):
        lines.append(f"‡ {SIGNS['‡']}")
    for line in lines:
        terminal.console.print(terminal.text(line, "dim"))
    if lines:
        terminal.line()


def _print_details(terminal: Terminal, adviser: Adviser, whole_report: Table) -> None:
    """The findings of a few columns of frameworks. A small run has all its cells told."""
    table = adviser.table
    small = len(table.report.results) <= DETAILED_CELLS

    def remarks(column: Column, cell: Result) -> Iterator[str]:
        if cell.cause:
            yield f"cause: {cell.cause}"
        if (found := help_for(whole_report, column, cell)) and found.patch:
            yield f"fix: {found.sentence} See `gallery/{found.patch.id}`."
        if small:
            yield from (f"note: {note}" for note in cell.notes)
            # This table has no baseline, so it cannot say that nothing helps, or that nothing was tried.
            yield from adviser.sentences(column, cell) if adviser.sign(column, cell) else ()

    few = small or len(table.columns) <= DETAILED_COLUMNS
    for column in (each for each in table.columns if few and not each.environment.agent_of):
        cells, about = table.in_order(column.cells.values()), partial(remarks, column)
        found = findings(cells)
        rest = [
            cell
            for cell in cells
            if small and cell.verdict not in FAILING and (cell.verdict not in UNMEASURED or cell.notes)
        ]
        if found or rest:
            terminal.line(
                f"{column.heading}: {count(len(found), 'finding')}" if found else column.heading, "bold"
            )
            for finding in found:
                lines = [*filter(None, [finding.sentence]), _line(finding.example), *likewise(finding)]
                terminal.item(*lines, remarks=finding.remarks(about))
            for cell in rest:
                terminal.item(_line(cell), remarks=about(cell))
            terminal.line()


def _line(cell: Result) -> str:
    return f"{cell.scenario}: {label(cell)}: {cell.detail}"


def _print_unmeasured(terminal: Terminal, table: Table) -> None:
    groups: dict[tuple[Verdict, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for column in table.columns:
        for cell in column.cells.values():
            if cell.verdict in UNMEASURED:
                groups[cell.verdict, cell.detail][column.heading].append(cell.scenario)
    for (verdict, detail), places in groups.items():
        terminal.line(f"{verdict}: {detail}", _STYLES[verdict])
        for heading, names in places.items():
            listed = ", ".join(names) if len(names) <= 3 else count(len(names), "scenario")
            terminal.line(f"  {heading}: {listed}")
    if groups:
        terminal.line()
