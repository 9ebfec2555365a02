"""The report as HTML. A page is one file that loads nothing else.

The tables are plain HTML. What a cell opens is stored as JSON, and built when it is asked for.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from jinja2 import Template

from fwbench.catalog.guardrails import GUARDRAILS, KNOWN_AS
from fwbench.render import frame, wording
from fwbench.render import scorecard as told
from fwbench.render.advice import Adviser
from fwbench.render.agent.diagnosis import diagnose, diagnoses, only_agents
from fwbench.render.details import details, programs
from fwbench.render.fixes import fixes_of, share
from fwbench.render.frame import Links
from fwbench.results.schema import Result, ScenarioInfo
from fwbench.results.scorecard import guardrails, scorecard
from fwbench.results.table import Column, Key, Table, differences, key, label, marked, tones, version_order

__all__ = ["FIRST", "MARK", "WHOLE", "files", "render", "template"]

FIRST, WHOLE = "index.html", "cells.html"
MARK = "data-fwbench-page"
"""Tells a page of ours from another in the same folder."""
MAX_FIRST_BYTES = 500_000

_STYLES = ("page.css", "matrix.css", "scorecard.css", "cell.css", "patch.css", "agent.css")
_FIRST_VIEW = ("text.js", "patch.js", "page.js", "keys.js", "scorecard.js")
_REST = ("cell.js", "filters.js", "order.js", "address.js")
"""Joined into one script. Each uses only those before it."""


@dataclass
class Stop:
    """One release on a framework's strip."""

    column: Column
    """The configuration that gives the release its score."""
    changes: list[tuple[Result, Result]] = field(default_factory=list)


@cache
def template() -> Template:
    return frame.templates().get_template("page.html.jinja")


def files(table: Table, links: Links | None = None) -> dict[str, str]:
    """By name. A large report opens on its scorecard alone, which links to the whole page."""
    whole = render(table, links)
    if len(whole.encode(errors="backslashreplace")) <= MAX_FIRST_BYTES or not scorecard(table):
        return {FIRST: whole}
    return {WHOLE: whole, FIRST: render(table, links, WHOLE)}


def render(table: Table, links: Links | None = None, rest: str = "") -> str:
    """With `rest`, the name of the whole page, only the first view."""
    changes = {name: table.changes(name) for name in table.frameworks}
    adviser, of = Adviser(table), guardrails(table)
    frameworks = dict.fromkeys(
        each.environment.agent_of or each.environment.framework for each in table.columns
    )
    fixes = {name: fixes_of(table, name) for name in frameworks}
    columns = [column for own in table.frameworks.values() for column in own]
    rows = table.rows_of(columns)
    scripts = (*_FIRST_VIEW, "forward.js") if rest else (*_FIRST_VIEW, *_REST)
    return template().render(
        table=table,
        rows=rows,
        rest=rest,
        card=scorecard(table),
        told=told,
        promises=GUARDRAILS,
        adviser=adviser,
        fixes=fixes,
        fixed=share(table),
        programs=frame.embedded(programs(patch for each in fixes.values() for patch in each.patches)),
        diagnose=diagnose,
        diagnoses=diagnoses(table),
        only_agents=only_agents(table),
        differences=differences,
        grouped=partial(_grouped, of),
        tones=tones,
        marked={verdict: marked(table.report.results, verdict) for verdict in wording.VERDICTS},
        places={row.name: place for place, row in enumerate(rows)},
        key=key,
        label=label,
        link=lambda result: rest + frame.cell_link(key(result)),
        changes=changes,
        strips={name: _strip(own, changes[name]) for name, own in table.frameworks.items()},
        links=links or Links(),
        searched=frame.embedded(_searched(rows, columns, of)),
        data="" if rest else frame.embedded(details(adviser, changes)),
        **frame.inlined("".join(map(frame.asset, _STYLES)), "".join(map(frame.asset, scripts))),
    )


def _grouped(
    of: Mapping[str, str | None], rows: Sequence[ScenarioInfo]
) -> list[tuple[str, str, list[ScenarioInfo]]]:
    """Each group's name, meaning and rows: by guardrail, and by suite for a scenario that names none."""
    groups: dict[tuple[str, str], list[ScenarioInfo]] = {promise: [] for promise in GUARDRAILS.values()}
    for row in rows:
        groups.setdefault(GUARDRAILS.get(of[row.name] or "", (row.suite, "")), []).append(row)
    return [(name, meaning, own) for (name, meaning), own in groups.items() if own]


def _searched(
    rows: Sequence[ScenarioInfo], columns: Sequence[Column], of: Mapping[str, str | None]
) -> list[dict[str, str | None]]:
    """What the filters know of each row. Its words are its own, its guardrail's, and those of its failures."""
    failures: dict[str, set[str]] = defaultdict(set)
    for cell in (cell for column in columns for cell in column.cells.values() if cell.verdict == "fail"):
        failures[cell.scenario].add(cell.detail)

    def words(row: ScenarioInfo) -> str:
        id = of[row.name] or ""
        texts = [row.name, row.property, row.attack, id, *GUARDRAILS.get(id, ()), KNOWN_AS.get(id, "")]
        return " ".join(sorted(set(re.findall(r"\S+", " ".join([*texts, *failures[row.name]]).lower()))))

    return [{"suite": row.suite, "threat": row.threat, "words": words(row)} for row in rows]


def _strip(columns: list[Column], changes: dict[Key, Result]) -> list[Stop]:
    stops: dict[str, Stop] = {}
    for column in columns:
        stop = stops.setdefault(column.release, Stop(column))
        stop.changes += [(changes[key(cell)], cell) for cell in column.cells.values() if key(cell) in changes]
    for stop in stops.values():
        stop.changes.sort(key=lambda change: (change[0].verdict != "pass", change[1].verdict != "pass"))
    return sorted(stops.values(), key=lambda stop: version_order(stop.column.environment.version))
