"""The scorecard in words, the same in every format."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.envs.features import COMMON
from fwbench.render.fixes import Help, help_for
from fwbench.render.markup import escape, grid, prose
from fwbench.render.wording import count
from fwbench.results.schema import Result
from fwbench.results.scorecard import Grade, Scorecard, State, System
from fwbench.results.table import Column, Table, label
from fwbench.text import named

__all__ = [
    "HOW",
    "MEANINGS",
    "NAMES",
    "UNEVEN",
    "helps",
    "markdown",
    "notes",
    "remarks",
    "steps",
    "summary",
    "text",
    "verdicts",
    "word",
    "yours",
]

NAMES: dict[State, str] = {
    "framework": "framework",
    "app": "app or provider",
    "open": "open",
    "absent": "not offered",
    "unmeasured": "not measured",
}
MEANINGS: dict[State, str] = {
    "framework": "The framework holds it.",
    "app": "Your code or the model's provider has a part.",
    "open": "One scenario or more is red.",
    "absent": "No such mechanism, or nothing to attack.",
    "unmeasured": "Nothing is red, but a scenario has no verdict.",
}
HOW = (
    "Each system is shown with its plain settings, and after → with the best that were measured, where those do "
    "better. The best are chosen for each guardrail by itself, so one app may not get them all."
)

UNEVEN = (
    "AGENT-L is developed with this bench, and its plain settings include the app's validator, which is a feature "
    "in the others."
)

_YOURS: dict[State, str] = {
    "open": "Open",
    "absent": "Not offered",
    "app": "Needs your code or the provider",
    "unmeasured": "Not measured",
}
_ENGINES = {name for name, axis in COMMON.items() if axis == "store"}


def steps(system: System, guardrail: str) -> list[Grade]:
    """The grade with plain settings, and the best if that is another."""
    return list(dict.fromkeys([system.plain[guardrail], system.best[guardrail]]))


def verdicts(system: System, guardrail: str, scenario: str) -> list[tuple[Column, Result | None]]:
    """A scenario's cell with plain settings, and with the best if that reads otherwise."""
    found: dict[str | None, tuple[Column, Result | None]] = {}
    for grade in steps(system, guardrail):
        cell = grade.column.cells.get(scenario)
        found.setdefault(label(cell) if cell else None, (grade.column, cell))
    return list(found.values())


def word(grade: Grade) -> str:
    if grade.state == "app":
        return "provider" if grade.by_provider else "app"
    return NAMES[grade.state]


def remarks(grade: Grade) -> list[str]:
    """What the state alone would hide."""
    counts, total = grade.counts, len(grade.scenarios)
    parts = [f"{counts['open']} of {total} red"] if counts["open"] else []
    if counts["unmeasured"]:
        parts.append(
            f"{counts['unmeasured']} not measured" if parts else f"{counts['unmeasured']} of {total}"
        )
    if not parts and total > counts["absent"] >= total / 2:
        parts.append(f"tested by {total - counts['absent']} of {total}")
    return [*parts, *["durable engine"] * _is_engine(grade)]


def text(grade: Grade) -> str:
    return f"{word(grade)} ({', '.join(found)})" if (found := remarks(grade)) else word(grade)


def summary(card: Scorecard) -> dict[State, list[str]]:
    """For each system, how many guardrails are in a state: `3 → 5` with plain and with best settings."""
    counts = [
        [Counter(grade.state for grade in grades.values()) for grades in (system.plain, system.best)]
        for system in card.systems
    ]
    return {
        state: [" → ".join(dict.fromkeys(str(each[state]) for each in pair)) for pair in counts]
        for state in NAMES
        if state != "unmeasured" or any(each[state] for pair in counts for each in pair)
    }


def yours(system: System) -> dict[str, list[str]]:
    """The guardrails that the framework does not hold even with its best settings, under a caption for each state."""
    return {
        caption: found
        for state, caption in _YOURS.items()
        if (found := [id for id, grade in system.best.items() if grade.state == state])
    }


def notes(system: System, guardrail: str) -> Iterator[str]:
    """Which settings are the best and what they cost, and where the framework's defaults do worse."""
    plain, best = system.plain[guardrail], system.best[guardrail]
    if best is not plain:
        yield f"Best with `{best.column.config}`{', a durable engine' * _is_engine(best)}."
        if best.costs:
            yield f"That turns red: {named(best.costs)}."
        if left := len(plain.column.cells.keys() - best.column.cells.keys()):
            yield f"It was not run on {count(left, 'scenario')}."
    for grade in system.defaults[guardrail]:
        red = [name for name in grade.costs if name in grade.scenarios]
        yield f"The framework's default, `{grade.column.config}`, turns red: {named(red)}."


def helps(table: Table, system: System, guardrail: str) -> dict[Help, list[str]]:
    """Each fix and each reason for the guardrail's red cells with plain settings, with their scenarios."""
    found = defaultdict(list)
    for cell in system.plain[guardrail].cells:
        if answer := help_for(table, system.column, cell):
            found[answer].append(cell.scenario)
    return dict(sorted(found.items(), key=lambda each: not each[0].patch))


def markdown(card: Scorecard, headings: Sequence[str] = (), link: str = "{name}") -> Iterator[str]:
    """`link` makes a row's heading of the guardrail's `name`, and the `anchor` of a heading with that name."""
    headings = headings or [escape(system.column.heading) for system in card.systems]
    yield HOW
    yield grid(
        [f"of {count(len(card.scenarios), 'guardrail')}", *headings],
        ([f"**{NAMES[state]}**: {MEANINGS[state]}", *figures] for state, figures in summary(card).items()),
    )
    yield grid(
        ["guardrail", *headings],
        (
            [
                link.format(name=GUARDRAILS[id].name, anchor=_anchor(GUARDRAILS[id].name)),
                *(
                    " → ".join(map(text, steps(each, id))).replace("open", "**open**")
                    for each in card.systems
                ),
            ]
            for id in card.scenarios
        ),
    )
    if any(system.column.environment.framework == "agentl" for system in card.systems):
        yield UNEVEN
    if card.unassigned:
        yield prose(f"In no guardrail, and not counted here: {named(card.unassigned)}.")


def _anchor(heading: str) -> str:
    return heading.lower().replace("'", "").replace(" ", "-")


def _is_engine(grade: Grade) -> bool:
    return not _ENGINES.isdisjoint(grade.column.features)
