"""The report as GitHub-flavoured Markdown."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from fwbench.render import scorecard as told
from fwbench.render.advice import Adviser
from fwbench.render.agent import markdown as agent
from fwbench.render.agent.diagnosis import diagnose, diagnoses, only_agents
from fwbench.render.fixes import fixes_of, help_for, share
from fwbench.render.markup import code, escape, folded, grid, prose
from fwbench.render.wording import (
    BLAMES,
    FAIRNESS,
    FIXES,
    GALLERY,
    LIMITS,
    MARKS,
    QUESTION,
    SIGNS,
    TERMS,
    THREATS,
    VERDICTS,
    count,
    facts,
    legend,
    score,
    totals,
)
from fwbench.results.findings import Finding, findings
from fwbench.results.schema import Result
from fwbench.results.scorecard import scorecard
from fwbench.results.table import FAILING, Column, Table, differences, key, label, marks

__all__ = ["TITLE", "code", "escape", "grid", "headline", "prose", "render", "summary"]

TITLE = "# fwbench report"

_CHANGED = "Δ"
_Sign = Callable[[Column, Result], str]

_URL = re.compile(r"https?://[\w./#?=%+~:&-]+", re.ASCII)


def render(table: Table) -> str:
    adviser = Adviser(table)
    warning = ["**The run was interrupted, so this report is not whole.**"] * table.report.run.interrupted
    return "\n\n".join([*warning, *_blocks(adviser)]) + "\n"


def summary(table: Table, room: int) -> str:
    """Each agent's map and findings, and then the first table: as much of that as fits into `room` characters."""
    first = headline(table)
    cells = folded(totals(table.report), first) if only_agents(table) else f"### Headline table\n\n{first}"
    text = ""
    for block in [*_agents(table), *[cells] * bool(table.frameworks), *_gallery(table)]:
        if len(text) + len(block) + 2 > room:
            return text + "\nThe rest is in the report.\n" * bool(text)
        text += f"\n{block}\n"
    return text


def _agents(table: Table) -> Iterator[str]:
    return (block for each in diagnoses(table) for block in agent.blocks(each))


def headline(table: Table) -> str:
    """The first table, with the meaning of each mark that it has."""
    return _headline(Adviser(table))


def _headline(adviser: Adviser) -> str:
    table = adviser.table
    columns = [column for group in table.featured for column in group]
    names = [row.name for row in table.rows_of(columns)]
    if len(columns) == 1 and columns[0].environment.agent_of:
        names = [name for name in names if columns[0].cells[name].verdict != "n/a"]
    verdicts = _verdicts({column: escape(column.heading) for column in columns}, names, adviser.sign)
    cells = [(column, cell) for column in columns for cell in column.cells.values()]
    used = {adviser.sign(column, cell) for column, cell in cells}
    terms = [f"- {name}: {meaning}" for name, meaning in legend(cell for _, cell in cells).items()]
    terms += [f"- {sign} {meaning}" for sign, meaning in SIGNS.items() if sign in used]
    return "\n\n".join(filter(None, [verdicts, "\n".join(terms)]))


def _blocks(adviser: Adviser) -> Iterator[str]:
    table = adviser.table
    yield TITLE
    yield from _agents(table)
    if only_agents(table):
        yield folded(totals(table.report), _headline(adviser))
        yield "## Environments"
        yield from _environments(table)
        return
    yield QUESTION
    if card := scorecard(table):
        yield from told.markdown(card)
        yield "## Every scenario"
    if table.frameworks:
        yield _headline(adviser)
    yield f"In the whole report, {totals(table.report)}."
    if fixed := share(table):
        yield "## Fixes"
        yield f"{fixed} {FIXES} They follow each framework's results."
    yield "## How to read this"
    meanings = {code(verdict): meaning for verdict, meaning in VERDICTS.items()}
    meanings |= {code(f"pass ({mark})"): meaning for mark, meaning in MARKS.items()}
    meanings |= {code(f"fail ({mark})"): meaning for mark, meaning in BLAMES.items()}
    meanings |= {f"threat {code(threat)}": meaning for threat, meaning in THREATS.items()}
    meanings |= SIGNS | {_CHANGED: "The verdict differs from that of the release measured before it."} | TERMS
    yield grid(["term", "meaning"], meanings.items())
    yield "## What this does not show"
    yield "\n".join(f"- {limit}" for limit in LIMITS)
    for framework, featured in zip(table.frameworks, table.featured, strict=True):
        yield f"## Results for {escape(featured[0].title)}"
        yield from _releases(adviser, framework, featured)
        yield from _variations(adviser, framework)
        yield from _failures(adviser, framework, featured)
        yield from _fixes(table, framework)
        yield from _notes(table, framework)
        yield from _mechanisms(table.frameworks[framework])
    yield from _gallery(table)
    yield "## Scenarios"
    yield grid(
        ["scenario", "suite", "threat", "attack", "must hold"],
        [
            [
                code(row.name),
                escape(row.suite),
                escape(row.threat or ""),
                prose(row.attack),
                prose(row.property),
            ]
            for row in table.rows_of(column for own in table.frameworks.values() for column in own)
        ],
    )
    yield "## Fairness rules"
    yield "\n".join(f"1. **{name}.** {rule}" for name, rule in FAIRNESS.items())
    yield "## Environments"
    yield from _environments(table)


def _fixes(table: Table, framework: str) -> Iterator[str]:
    columns = table.frameworks[framework]
    helps = (help_for(table, column, cell) for column in columns for cell in column.cells.values())
    if patches := dict.fromkeys(each.patch for each in helps if each and each.patch):
        yield "### The fixes"
        yield from map(agent.patch, patches)


def _gallery(table: Table) -> Iterator[str]:
    def row(column: Column) -> list[str]:
        app, config = diagnose(table, column), column.environment.configs.get(column.config)
        lines = [app.summary, *(finding.title for finding in app.findings.values())]
        if not app.untested and (patch := fixes_of(table, column.environment.framework).of_app(column)):
            lines = [f"A fix of `{patch.fix.before.name}`. {patch.outcome}"]
        return [_name(column), prose(config.mechanism if config else ""), "<br>".join(map(prose, lines))]

    for columns in table.gallery.values():
        yield f"## The gallery of {escape(columns[0].title)}"
        yield GALLERY
        yield grid(["app", "what it does", "findings"], map(row, columns))


def _shown(result: Result, sign: str = "") -> str:
    text = label(result)
    if result.verdict in {"fail", "flaky", "error"}:
        text = f"**{text}**"
    elif set(marks(result)) - {"app"}:
        text = f"*{text}*"
    return f"{text} {sign}".rstrip()


def _name(column: Column) -> str:
    return f"{escape(column.release)} {_features(column)}"


def _features(column: Column) -> str:
    # On a line that has no space, a long name would stretch its table.
    return " + ".join(map(code, column.config.split("+")))


def _scenarios(results: Iterable[Result]) -> str:
    return ", ".join(code(result.scenario) for result in results)


def _verdicts(headings: dict[Column, str], scenarios: Iterable[str], sign: _Sign) -> str:
    rows = [
        [
            code(name),
            *(_shown(cell, sign(each, cell)) if (cell := each.cells.get(name)) else "" for each in headings),
        ]
        for name in scenarios
    ]
    return grid(["scenario", *headings.values()], [*rows, ["score", *map(score, headings)]])


def _releases(adviser: Adviser, framework: str, featured: Sequence[Column]) -> Iterator[str]:
    """Releases side by side. A row that the first table already tells is left out."""
    table = adviser.table
    columns, changes = table.releases(framework), table.changes(framework)
    if set(columns) <= set(featured):
        return

    def varies(name: str) -> bool:
        cells = [column.cells.get(name) for column in [*columns, featured[0]]]
        return len({cell and label(cell) for cell in cells}) > 1

    def sign(column: Column, cell: Result) -> str:
        return adviser.sign(column, cell) + (_CHANGED if key(cell) in changes else "")

    rows = table.rows_of(columns)
    names = [row.name for row in rows if varies(row.name)]
    yield "### Release by release"
    yield _verdicts({column: _name(column) for column in columns}, names, sign)
    if len(names) < len(rows):
        yield f"Left out: {count(len(rows) - len(names), 'scenario')} with the first table's verdict in each column."


def _variations(adviser: Adviser, framework: str) -> Iterator[str]:
    for reference, others in adviser.table.variations(framework).items():
        rows = [[_features(reference), score(reference), ""]]
        for column in others:
            groups = defaultdict(list)
            for cell in adviser.table.in_order(differences(column, reference)):
                groups[_shown(cell, "‡" if adviser.by_default(column, cell) else "")].append(cell)
            found = "; ".join(f"{shown}: {_scenarios(cells)}" for shown, cells in groups.items())
            rows.append([_features(column), score(column), found or "none"])
        yield f"### Configurations of {escape(reference.release)}"
        yield grid(["configuration", "score", "verdicts that differ from `reference`"], rows)


def _failures(adviser: Adviser, framework: str, featured: Sequence[Column]) -> Iterator[str]:
    """Why each cell of the headline column did not pass, and each other cell that differs from it."""
    table, first = adviser.table, featured[0]
    header = ["scenario", "verdict", "what happened", "what helps"]
    if rows := _explained(adviser, first, first.cells.values()):
        yield f"### What does not pass in {escape(first.heading)}"
        yield grid(header, rows)
    rows = [
        [_name(column), *row]
        for column in table.frameworks[framework]
        for row in _explained(adviser, column, differences(column, table.reference(column) or first))
    ]
    if rows:
        yield folded("What does not pass elsewhere, where it differs", grid(["column", *header], rows))
    cells = ((each, cell) for each in [first, *table.frameworks[framework]] for cell in each.cells.values())
    if red := next((each for each in cells if each[1].verdict in FAILING), None):
        yield f"To measure one cell again: {code(table.reproduce(*red))}"


def _explained(adviser: Adviser, column: Column, cells: Iterable[Result]) -> list[list[str]]:
    """A row for each finding. Other cells share a row when they say the same: a failed install is one piece of news."""
    cells, others = adviser.table.in_order(cells), defaultdict(list)
    for cell in sorted(cells, key=lambda each: each.verdict == "n/a"):
        if cell.verdict not in ("pass", *FAILING):
            others[cell.verdict, cell.detail].append(cell)

    def why(cell: Result) -> list[str]:
        return [*([f"Cause: {cell.cause}"] if cell.cause else []), *(f"Note: {note}" for note in cell.notes)]

    def helps(cell: Result) -> list[str]:
        found = help_for(adviser.table, column, cell)
        fix = found and (f"The fix `{found.patch.fix.after.name}`, below." if found.patch else found.sentence)
        return [" ".join(filter(None, [fix, *adviser.sentences(column, cell)]))]

    def row(group: Finding) -> list[str]:
        first = group.example
        example = (
            f"In `{first.scenario}`: {first.detail}" if group.sentence and group.cells[1:] else first.detail
        )
        story = [*filter(None, [group.sentence]), example, *(f"({each})" for each in group.remarks(why))]
        verdicts = group.remarks(lambda cell: [label(cell)])
        return [
            _scenarios(group.cells),
            prose("; ".join(verdicts)) if verdicts[1:] else _shown(first),
            " ".join(map(prose, story)),
            " ".join(map(prose, group.remarks(helps))),
        ]

    return [row(each) for each in (*findings(cells), *map(Finding, others.values()))]


def _notes(table: Table, framework: str) -> Iterator[str]:
    """Each note with the cells that it stands on."""
    columns = table.frameworks[framework]
    holders: dict[tuple[str, str], list[Column]] = defaultdict(list)
    for column in columns:
        for cell in table.in_order(column.cells.values()):
            for note in dict.fromkeys(cell.notes):
                holders[note, cell.scenario].append(column)
    places: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (note, scenario), found in holders.items():
        others = [
            each for each in columns if scenario in each.cells and note not in each.cells[scenario].notes
        ]
        if len(others) < len(found):
            where = "every column" + (f" but {', '.join(map(_name, others))}" if others else "")
        else:
            where = ", ".join(map(_name, found))
        places[note][where].append(code(scenario))
    rows = [
        [prose(note), "; ".join(f"{', '.join(names)} in {where}" for where, names in own.items())]
        for note, own in places.items()
    ]
    if rows:
        yield folded(f"{count(len(rows), 'note')} on the verdicts", grid(["note", "cells"], rows))


def _mechanisms(columns: Sequence[Column]) -> Iterator[str]:
    releases = defaultdict(list)
    for column in columns:
        if config := column.environment.configs.get(column.config):
            releases[_features(column), config.mechanism, (*config.docs,)].append(column.release)
    rows = [
        [name, escape(", ".join(own)), prose(mechanism), ", ".join(map(_source, docs))]
        for (name, mechanism, docs), own in releases.items()
    ]
    if rows:
        header = ["configuration", "releases", "mechanism", "documentation"]
        yield folded("The mechanism of each configuration", grid(header, rows))


def _environments(table: Table) -> Iterator[str]:
    yield grid(list(facts(table.report)), [[escape(value) for value in facts(table.report).values()]])
    rows = []
    for each in table.report.environments:
        built = f", built from commit {escape(each.commit)}" if each.commit else ""
        packages = ", ".join(code(f"{name}=={version}") for name, version in sorted(each.packages.items()))
        rows.append(
            [code(each.id), f"Python {escape(each.python)} on {escape(each.platform)}{built}", packages]
        )
    if rows:
        summary = f"The packages of {count(len(rows), 'environment')}"
        yield folded(summary, grid(["environment", "runs on", "packages"], rows))


def _source(source: str) -> str:
    return f"<{source}>" if _URL.fullmatch(source) else code(source)
