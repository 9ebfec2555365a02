"""What the cells of the HTML page open on, as data for `assets/cell.js`."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from fwbench.render import wording
from fwbench.render.advice import Adviser, Witness
from fwbench.render.agent.findings import findings
from fwbench.render.fixes import Patch, help_for
from fwbench.render.frame import cell_link
from fwbench.results.schema import CaseSummary, Result
from fwbench.results.table import Column, Key, key, label, marks
from fwbench.text import printable

__all__ = ["details", "programs"]

_KILLED = -9


class _Pool(dict[Hashable, int]):
    """Numbers each distinct value: most of what a cell says is the same from one release to the next."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = len(self)
        return self[value]


def details(adviser: Adviser, changes: Mapping[str, Mapping[Key, Result]]) -> dict[str, Any]:
    """A cell is a list with an entry for each of `fields`. An entry is a place in `values`."""
    table, values, moments, cases = adviser.table, _Pool(), _Pool(), _Pool()

    diagnosed = {
        key(result): finding
        for column in table.columns
        if column.environment.agent_of
        for finding in findings(table, column)
        for result in finding.cells
    }

    def case_number(case: CaseSummary) -> int:
        timeline = [(moment.kind, moment.text) for moment in case.timeline] or _outline(case)
        numbers = tuple(moments[kind, printable(text)] for kind, text in timeline)
        return cases[case.variant, tuple(case.exits), case.attempts, len(case.effects), numbers, case.verdict]

    def cell(number: int, column: Column, result: Result) -> dict[str, Hashable]:
        advice, found = adviser.advice(column, result), help_for(table, column, result)
        cause, patch = result.cause, found and found.patch
        change, code = found.sentence if found and not patch else "", ""
        if finding := diagnosed.get(key(result)):
            cause = cause or f"{finding.title}. {finding.why}"
            change, code, patch = finding.change, finding.code, patch if finding.patches else None
        # A reader opens a flaky cell to see the repeat that went wrong.
        telling = sorted(result.cases, key=lambda case: (case.verdict == "pass", case.verdict != "fail"))
        gravest_first = reversed(wording.legend([result]).values())
        before = changes.get(column.environment.framework, {}).get(key(result))
        # The first half of a command is its column's, and the second its row's.
        command, flag, arguments = printable(table.reproduce(column, result)).partition(" --scenario ")
        return {
            "column": number,
            "scenario": result.scenario,
            "slug": cell_link(key(result)).rpartition("/")[2],
            "verdict": result.verdict,
            "label": label(result),
            "marks": tuple(marks(result)),
            "meanings": tuple(gravest_first) or (wording.VERDICTS[result.verdict],),
            "detail": printable(result.detail),
            "cause": cause and printable(cause),
            "notes": tuple(map(printable, result.notes)),
            "tally": tuple(result.tally.items()),
            "advice": advice and (printable(advice.lead), tuple(map(_pointer, advice.cells))),
            "fix": (printable(change), code, patch and patch.id),
            "before": before and cell_link(key(before)),
            "command": command,
            "arguments": flag + arguments,
            "cases": tuple(Counter(map(case_number, telling)).items()),
        }

    cells = [
        cell(number, column, result)
        for number, column in enumerate(table.columns)
        for result in column.cells.values()
    ]
    return {
        "threats": wording.THREATS,
        "terms": wording.TERMS,
        "scenarios": [
            row.model_dump(include={"name", "suite", "threat", "property", "attack"}) for row in table.rows
        ],
        "columns": [_column(column) for column in table.columns],
        "fields": list(cells[0]) if cells else [],
        "cells": [[values[value] for value in each.values()] for each in cells],
        "values": list(values),
        "cases": list(cases),
        "moments": list(moments),
    }


def programs(patches: Iterable[Patch]) -> dict[str, Any]:
    """For `assets/patch.js`. The programs are copies of one another, so a line is stored once."""
    lines = _Pool()
    return {
        "patches": {
            patch.id: {
                "advice": patch.advice,
                "evidence": printable(patch.evidence),
                "signs": "".join(line[0] for line in patch.diff.splitlines()),
                "diff": [lines[line[1:]] for line in patch.diff.splitlines()],
                "program": [lines[line] for line in patch.fix.after.program.splitlines()],
            }
            for patch in patches
        },
        "lines": list(lines),
    }


def _outline(case: CaseSummary) -> list[tuple[str, str]]:
    """In place of the timeline, which a baseline does not keep."""
    killed = [str(number) for number, code in enumerate(case.exits, 1) if code == _KILLED]
    kill = f"SIGKILL ends process {' and '.join(killed)} of {len(case.exits)}. Effects below came before or after it."
    effects = [f"{effect.tool} {json.dumps(effect.args, ensure_ascii=False)}" for effect in case.effects]
    return [("kill", kill)] * bool(killed) + [("effect", effect) for effect in effects]


def _pointer(cell: Witness) -> tuple[str, str | None, str]:
    link = None if cell.recorded else cell_link(key(cell.result))
    return printable(cell.caption), link, printable(cell.warning)


def _column(column: Column) -> dict[str, Any]:
    config = column.environment.configs.get(column.config)
    return {
        "link": cell_link(Key(column.environment.id, column.config, "")),
        "title": column.title,
        "release": column.release,
        "config": column.config,
        "python": column.environment.python,
        "mechanism": printable(config.mechanism) if config else "",
        "docs": config.docs if config else [],
    }
