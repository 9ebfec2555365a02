"""`reports/README.md` of the repository: the baseline on one page, which links to the manual for the rest."""

from collections.abc import Iterator
from itertools import pairwise

from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.render import scorecard as told
from fwbench.render.fixes import Help, share
from fwbench.render.markdown import TITLE, code, escape, grid, prose
from fwbench.render.wording import FIXES, QUESTION, totals
from fwbench.results.schema import Result, ScenarioInfo
from fwbench.results.scorecard import Scorecard, scorecard
from fwbench.results.table import FAILING, REFERENCE, Column, Table, label, marks, passes, same_scenario
from fwbench.text import some_named

__all__ = ["render"]

_THE_REST = {
    "why a cell is red, its fix as a diff, every other configuration, and the gallery's apps": "`fwbench site`, "
    "then `reports/site/index.html`, or `report.md` beside it",
    "the release that changed a verdict": "`fwbench history show FRAMEWORK`; "
    "[the history](../docs/concepts/history.md)",
    "what fails in the versions that you use": "[`fwbench audit`](../docs/guides/upgrades.md)",
    "what this does not show": "[Limits](../README.md#limits)",
    "the measurements": "[`baseline.json`](baseline.json)",
    "how to dispute a cell": "[Contributing](../CONTRIBUTING.md#disputing-a-cell)",
}


def render(table: Table) -> str:
    return "\n\n".join(filter(None, _blocks(table))) + "\n"


def _blocks(table: Table) -> Iterator[str]:
    yield TITLE
    yield (
        f"{QUESTION} This page shows each framework's newest pinned release. Plain settings, or `reference`, are its "
        "documented approval gate and store. [The glossary](../docs/concepts/glossary.md) explains the terms."
    )
    if card := scorecard(table):
        yield from _scorecard(table, card)
    yield from _between_pins(table)
    yield "## Where the rest is"
    yield grid(["for", "see"], _THE_REST.items())
    run = table.report.run
    yield (
        f"The baseline holds {totals(table.report)}. It dates from {escape(run.started[:10])}, "
        f"on Python {escape(run.python)}. "
        "[`fwbench baseline`](../docs/guides/ci.md) writes this page."
    )


def _scorecard(table: Table, card: Scorecard) -> Iterator[str]:
    columns = [system.column for system in card.systems]
    pages = [
        f"[{escape(each.heading)}](../docs/reference/frameworks/{each.environment.framework}.md)"
        for each in columns
    ]
    yield from told.markdown(card, pages, "[{name}](#{anchor})")
    yield "[How a state is found](../docs/guides/comparing.md#the-scorecard)."
    yield "## What is left for you to write"
    yield "The guardrails that a system does not hold by itself, even with its best settings."
    for system in card.systems:
        yield f"**{escape(system.column.title)}**"
        yield "\n".join(
            f"- {caption}: {'; '.join(GUARDRAILS[id].name for id in ids)}."
            for caption, ids in told.yours(system).items()
        )
    if fixed := share(table):
        yield "## Fixes"
        yield f"{fixed} {FIXES} Each stands under its guardrail."
    for id in card.scenarios:
        yield from _guardrail(table, card, id)


def _guardrail(table: Table, card: Scorecard, id: str) -> Iterator[str]:
    def line(row: ScenarioInfo) -> list[str]:
        verdicts = [
            " → ".join(_shown(cell) for _, cell in told.verdicts(system, id, row.name))
            for system in card.systems
        ]
        return [
            f"[{code(row.name)}](../docs/reference/scenarios.md#{row.name})<br>{prose(row.property)}",
            *verdicts,
        ]

    yield f"## {GUARDRAILS[id].name}"
    yield GUARDRAILS[id].sentence
    yield grid(
        ["what must hold", *(escape(system.column.title) for system in card.systems)],
        (line(row) for row in table.rows if row.name in card.scenarios[id]),
    )
    items = []
    for system in card.systems:
        notes = prose(" ".join(told.notes(system, id)))
        if (helps := told.helps(table, system, id)) or notes:
            items.append(f"- **{escape(system.column.title)}.** {notes}".rstrip())
            items += [f"  - {_help(each, scenarios)}" for each, scenarios in helps.items()]
    yield "\n".join(items)


def _help(found: Help, scenarios: list[str]) -> str:
    text = prose(f"{some_named(scenarios)}: {found.sentence}")
    return f"[Fix](../gallery/{found.patch.id}/agent.py) for {text}" if found.patch else text


def _shown(cell: Result | None) -> str:
    if cell is None:
        return "not measured"
    return f"**{label(cell)}**" if cell.verdict in FAILING else label(cell)


def _between_pins(table: Table) -> Iterator[str]:
    steps = [
        step
        for columns in table.frameworks.values()
        for step in pairwise(column for column in columns if column.config == REFERENCE)
    ]
    if steps:
        yield "## What changed between pins"
        yield (
            "For `reference`. A change can come from the framework, from a package beside it, or from our adapter "
            "following newer documentation; [the history](../docs/concepts/history.md) says which, "
            "and in which release. *Other* counts the remaining changes of verdict, such as from or to `n/a`."
        )
        yield grid(
            ["releases", "turned red", "was red and now passes", "other"], (_step(*each) for each in steps)
        )


def _step(old: Column, new: Column) -> list[str]:
    worse, better, other = [], [], 0
    for name, after in new.cells.items():
        before = old.cells.get(name)
        if before is None or before.verdict == after.verdict or not same_scenario(before, after):
            continue
        if passes(before) and after.verdict in FAILING:
            worse.append(code(name))
        elif before.verdict in FAILING and passes(after):
            better.append(" ".join([code(name), *(f"({mark})" for mark in marks(after))]))
        else:
            other += 1
    return [escape(f"{old.heading} to {new.release}"), ", ".join(worse), ", ".join(better), str(other)]
