"""A framework's page. All of it is plain HTML but the comparison, which is built from JSON when it is asked for."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, get_args

from jinja2 import Environment

from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.releases import wording as history_wording
from fwbench.releases.model import Change, Entry, Line, Unearned, direction
from fwbench.render import frame
from fwbench.render.details import programs
from fwbench.render.frame import Links
from fwbench.results.schema import Verdict
from fwbench.site import strips
from fwbench.site.chronicle import Chronicle, gist, is_red
from fwbench.site.failures import Evidence, failures
from fwbench.text import printable

__all__ = ["feed_name", "file_name", "render", "templates"]

_HERE = "fwbench.site"


def file_name(framework: str) -> str:
    return f"{framework}.html"


def feed_name(framework: str) -> str:
    return f"{framework}.xml"


@cache
def templates() -> Environment:
    jinja = frame.templates(_HERE)
    jinja.globals |= {"told": history_wording, "is_red": is_red, "gist": gist, "promises": GUARDRAILS}
    return jinja


def render(chronicle: Chronicle, evidence: Evidence, titles: Mapping[str, str], gallery: bool = False) -> str:
    """`titles` has every framework that has a page. `gallery` is whether the report has apps of this one."""
    found = failures(chronicle, evidence)
    helps = [each.remedy.help for each in found if each.remedy]
    varying = [
        line for line, spans in chronicle.spans.items() if len({each.entry.state for each in spans}) > 1
    ]
    script = frame.asset("text.js") + frame.asset("patch.js") + frame.asset("framework.js", _HERE)
    return (
        templates()
        .get_template("framework.html.jinja")
        .render(
            chronicle=chronicle,
            history=chronicle.history,
            failures=_by_guardrail(chronicle, {each.line: each for each in found}.items()),
            failing={each.line: each.version for each in found},
            varying=_by_guardrail(chronicle, ((line, line) for line in varying)),
            steady=_by_guardrail(
                chronicle, ((line, line) for line in chronicle.spans if line not in varying)
            ),
            strips=strips,
            all_stale=chronicle.history.is_all_stale(chronicle.history.entries, chronicle.stale),
            anchor=_anchor,
            evidence=evidence,
            cell_link=frame.cell_link,
            titles=titles,
            gallery=gallery,
            links=Links({name: file_name(name) for name in titles}, feed_name(chronicle.name), ()),
            programs=frame.embedded(programs(each.patch for each in helps if each and each.patch)),
            data=frame.embedded(_comparable(chronicle)),
            **frame.inlined(frame.asset("framework.css", _HERE) + frame.asset("patch.css"), script),
        )
    )


def _by_guardrail(chronicle: Chronicle, items: Iterable[tuple[Line, Any]]) -> dict[str | None, list[Any]]:
    groups: dict[str | None, list[Any]] = {id: [] for id in (*GUARDRAILS, None)}
    for line, item in items:
        groups[chronicle.about(line).guardrail].append(item)
    return {id: group for id, group in groups.items() if group}


def _anchor(change: Change) -> str:
    return f"change/{change.after}/{change.line.config}/{change.line.scenario}"


def _comparable(chronicle: Chronicle) -> dict[str, Any]:
    """For each line and release: null, or twice the number of its entry, plus 1 if it was measured."""
    versions = list(chronicle.history.releases)
    places = {version: place for place, version in enumerate(versions)}
    entries: dict[tuple[Entry, tuple[Unearned, ...], bool], int] = {}
    rows = []
    for line, readings in chronicle.readings.items():
        cells: list[int | None] = [None] * len(versions)
        for version, (entry, measured, maybe) in readings.items():
            number = entries.setdefault((entry, maybe, chronicle.is_stale(line, entry)), len(entries))
            cells[places[version]] = 2 * number + measured
        changes = [
            {
                "before": places[change.before],
                "after": places[change.after],
                "text": printable(f"{history_wording.verdicts(change)} {history_wording.where(change)}"),
                "origin": printable(history_wording.origin(change)),
                "ours": change.switched,
                "level": change.direction == "other",
                "anchor": _anchor(change),
            }
            for change in chronicle.changes
            if change.line == line
        ]
        rows.append(
            {
                **line._asdict(),
                "property": printable(chronicle.about(line).property),
                "cells": cells,
                "changes": changes,
            }
        )
    states = [*get_args(Verdict), "race"]
    return {
        "framework": chronicle.name,
        "python": chronicle.history.python,
        "versions": versions,
        "shares": [chronicle.share(each) for each in versions],
        "problems": [each.version for each in chronicle.problems],
        "rare": history_wording.RARE,
        "directions": {old: {new: direction(old, new) for new in states} for old in states},
        "entries": [
            {
                **chronicle.look(entry, maybe)._asdict(),
                "state": entry.state,
                "red": is_red(entry),
                "rare": entry.rare,
                "unsure": bool(maybe),
                "detail": printable(gist(entry.detail)),
                "stamp": " ".join(entry.stamp),
                "setups": printable("; ".join(entry.setups)),
                "stale": stale,
            }
            for entry, maybe, stale in entries
        ],
        "rows": rows,
    }
