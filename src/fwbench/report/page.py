"""The report as one HTML file that loads nothing else.

The tables are plain HTML. What a cell opens is stored as JSON, and built when it is asked for.
"""

import json
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from jinja2 import Template

from fwbench.report import frame, wording
from fwbench.report.advice import Adviser, Witness
from fwbench.report.fixes import Fixes
from fwbench.report.frame import Links
from fwbench.report.schema import CaseSummary, Result
from fwbench.report.table import Column, Key, Table, differences, key, label, marks, version_order
from fwbench.report.wording import printable

__all__ = ["render", "template"]


@dataclass
class Stop:
    """One release on a framework's strip."""

    column: Column
    """The configuration that gives the release its score."""
    changes: list[tuple[Result, Result]] = field(default_factory=list)


@cache
def template() -> Template:
    return frame.templates().get_template("page.html.jinja")


def render(table: Table, links: Links | None = None) -> str:
    changes = {name: table.changes(name) for name in table.frameworks}
    adviser = Adviser(table)
    fixes = Fixes(adviser)
    return template().render(
        table=table,
        adviser=adviser,
        fixes=fixes,
        differences=differences,
        tones=_tones,
        shares=_shares,
        places={row.name: place for place, row in enumerate(table.rows)},
        key=key,
        label=label,
        link=_link,
        changes=changes,
        strips={name: _strip(columns, changes[name]) for name, columns in table.frameworks.items()},
        links=links or Links(),
        data=_details(adviser, fixes, changes),
        **frame.inlined(frame.asset("page.css"), frame.asset("page.js")),
    )


def _link(result: Result) -> str:
    return frame.cell_link(key(result))


def _tones(result: Result) -> list[str]:
    """The classes that give a cell its colour and its sign: the verdict, then the gravest mark."""
    return [result.verdict.replace("/", ""), *marks(result)[:1]]


def _shares(column: Column) -> list[tuple[str, int]]:
    """The parts of a column's bar."""
    order = {verdict: place for place, verdict in enumerate(wording.VERDICTS)}
    cells = sorted(
        column.cells.values(), key=lambda cell: (order[cell.verdict], "race" in marks(cell), marks(cell))
    )
    return list(Counter(" ".join(_tones(cell)) for cell in cells).items())


def _strip(columns: list[Column], changes: dict[Key, Result]) -> list[Stop]:
    stops: dict[str, Stop] = {}
    for column in columns:
        stop = stops.setdefault(column.release, Stop(column))
        stop.changes += [(changes[key(cell)], cell) for cell in column.cells.values() if key(cell) in changes]
    for stop in stops.values():
        stop.changes.sort(key=lambda change: (change[0].verdict != "pass", change[1].verdict != "pass"))
    return sorted(stops.values(), key=lambda stop: version_order(stop.column.environment.version))


class _Pool(dict[Hashable, int]):
    """Numbers each distinct value: most timelines are the same from one release to the next."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = len(self)
        return self[value]


def _details(adviser: Adviser, fixes: Fixes, changes: dict[str, dict[Key, Result]]) -> str:
    table, moments, cases, listings = adviser.table, _Pool(), _Pool(), _Pool()

    def pointer(cell: Witness) -> tuple[str, str | None]:
        return printable(cell.caption), None if cell.recorded else _link(cell.result)

    def case_number(case: CaseSummary) -> int:
        timeline = [(moment.kind, moment.text) for moment in case.timeline] or [
            ("effect", f"{effect.tool} {json.dumps(effect.args, ensure_ascii=False)}")
            for effect in case.effects
        ]
        numbers = tuple(moments[kind, printable(text)] for kind, text in timeline)
        return cases[case.variant, tuple(case.exits), case.attempts, len(case.effects), numbers, case.verdict]

    cells = {}
    for number, column in enumerate(table.columns):
        for result in column.cells.values():
            advice = None if fixes.overrules_advice(column, result) else adviser.advice(column, result)
            fix = fixes.of(column, result)
            # A reader opens a flaky cell to see the repeat that went wrong.
            telling = sorted(result.cases, key=lambda case: (case.verdict == "pass", case.verdict != "fail"))
            before = changes[column.environment.framework].get(key(result))
            cells[_link(result)] = {
                "column": number,
                "scenario": result.scenario,
                "verdict": result.verdict,
                "label": label(result),
                "marks": marks(result),
                "detail": printable(result.detail),
                "cause": result.cause and printable(result.cause),
                "notes": [printable(note) for note in result.notes],
                "tally": result.tally,
                "advice": advice and [printable(advice.lead), list(map(pointer, advice.cells))],
                "fix": fix and [printable(fix.lead), [listings[each] for each in fix.listings]],
                "before": before and _link(before),
                "command": printable(table.reproduce(column, result)),
                "cases": list(Counter(map(case_number, telling)).items()),
            }
    data = {
        "verdicts": wording.VERDICTS,
        "marks": wording.MARKS,
        "threats": wording.THREATS,
        "scenarios": [
            row.model_dump(include={"name", "suite", "threat", "property", "attack"}) for row in table.rows
        ],
        "columns": [_column(column) for column in table.columns],
        "cells": cells,
        "cases": list(cases),
        "moments": list(moments),
        "listings": list(listings),
    }
    return frame.embedded(data)


def _column(column: Column) -> dict[str, Any]:
    config = column.environment.configs.get(column.config)
    return {
        "title": column.title,
        "release": column.release,
        "config": column.config,
        "python": column.environment.python,
        "mechanism": config.mechanism if config else "",
        "docs": config.docs if config else [],
    }
