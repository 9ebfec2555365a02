"""What `--explore` found: the scenario files that reproduce it, and the lines that tell of them."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from fwbench.catalog.runs import NO_FAULT, run_of
from fwbench.render.wording import count
from fwbench.results.schema import Report, Result
from fwbench.results.sentences import sentence
from fwbench.results.table import Column, Table, Typed, is_users_agent, tool_of

FOLDER = "found"


def files(report: Report, out: Path) -> dict[Path, str]:
    return {_path(cell, out): cell.reproducer for cell in report.results if cell.reproducer}


def counts(column: Column) -> Iterator[str]:
    """For each run, in place of a row for each of its points."""
    yield column.heading
    by_run = defaultdict(list)
    for cell in column.cells.values():
        by_run[run_of(cell.scenario)].append(cell)
    for name, cells in by_run.items():
        verdicts = Counter(cell.verdict for cell in cells if cell.scenario != name)
        told = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.most_common())
        title = name.replace(f".{NO_FAULT}", "")
        if told:
            yield f"  {title}: {count(verdicts.total(), 'point')}: {told}"
        elif run := column.cells.get(name):
            yield f"  {title}: no point; the run itself is `{run.verdict}`: {run.detail}"


def lines(report: Report, out: Path, typed: Typed) -> Iterator[str]:
    for column in Table(report).columns:
        environment = column.environment
        found = [cell for cell in column.cells.values() if cell.reproducer]
        if found:
            yield f"{column.heading}: a scenario file for each finding"
        for cell in found:
            path = _path(cell, out)
            words = [*([] if is_users_agent(environment) else ["--config", column.config])]
            name = f"{path.stem}[{tool}]" if (tool := tool_of(cell.scenario)) else path.stem
            words += [
                "--scenarios",
                str(path.parent),
                "--scenario",
                name,
                "--out",
                str(out.with_name("again")),
            ]
            yield f"  {sentence(cell.finding or '')} {path}"
            yield f"    fwbench run {typed.targets.get(environment.id, environment.target)} {shlex.join(words)}"


def _path(cell: Result, out: Path) -> Path:
    column = (
        cell.environment if cell.environment.endswith(cell.config) else f"{cell.environment}-{cell.config}"
    )
    return out / FOLDER / _plain(column) / f"{_plain(cell.scenario)[:64]}.toml"


def _plain(name: str) -> str:
    """A merged report may hold any text."""
    return re.sub(r"[^\w-]+", "-", name).strip("-_")
