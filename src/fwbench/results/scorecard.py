"""Each system's cells as one state for each guardrail. A state is never greener than a cell under it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, get_args

from fwbench import catalog
from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.catalog.runs import is_explored
from fwbench.results.schema import Result
from fwbench.results.table import UNMEASURED, Column, Table, kind_of, passes, turned_red

__all__ = ["STATES", "Grade", "Scorecard", "State", "System", "guardrails", "scorecard"]

State = Literal["framework", "app", "absent", "open", "unmeasured"]
"""`app` stands for the application or the model's provider, and `absent` for not offered."""
STATES: Sequence[State] = get_args(State)
"""The best first."""

_DECISIVE: Sequence[State] = ("open", "unmeasured", "app", "framework")
"""One scenario in such a state decides for its guardrail, unless another has an earlier one."""


@dataclass(frozen=True, eq=False)
class Grade:
    """One guardrail in one configuration."""

    column: Column
    plain: Column
    """The system's plain settings, which may be `column` itself."""
    scenarios: Sequence[str]

    @cached_property
    def standings(self) -> dict[str, State]:
        return {
            name: _standing(self.column.cells.get(name), self.plain.cells.get(name))
            for name in self.scenarios
        }

    @cached_property
    def counts(self) -> Counter[State]:
        return Counter(self.standings.values())

    @property
    def cells(self) -> list[Result]:
        return [self.column.cells[name] for name in self.scenarios if name in self.column.cells]

    @property
    def state(self) -> State:
        # Faults that all stayed away are no merit of the framework's, and no missing mechanism either.
        otherwise: State = "app" if any(map(passes, self.cells)) else "absent"
        return next((state for state in _DECISIVE if self.counts[state]), otherwise)

    @property
    def by_provider(self) -> bool:
        """Whether the model's provider holds a part of it, and the application's code none."""
        holders = {cell.unearned for cell in self.cells}
        return "provider" in holders and "app-code" not in holders

    @cached_property
    def costs(self) -> list[str]:
        """The scenarios of any guardrail that are red in this configuration, and not with plain settings."""
        return turned_red(self.plain.cells, self.column.cells)


@dataclass(frozen=True, eq=False)
class System:
    column: Column
    """Its plain settings."""
    plain: Mapping[str, Grade]
    best: Mapping[str, Grade]
    """Chosen for each guardrail by itself. It is the very grade of `plain` where no configuration does better."""
    defaults: Mapping[str, Sequence[Grade]]
    """The configurations that only put back defaults of the framework, where they do worse than `plain`."""


@dataclass(frozen=True)
class Scorecard:
    scenarios: Mapping[str, Sequence[str]]
    """By guardrail, whether or not the report has them."""
    systems: Sequence[System]
    unassigned: Sequence[str]
    """The report's scenarios that name no guardrail."""


def guardrails(table: Table) -> dict[str, str | None]:
    """By scenario. A report from before the guardrails gets today's."""
    named = {row.name: row.guardrail or _today(row.name, row.builtin) for row in table.rows}
    return {name: id if id in GUARDRAILS else None for name, id in named.items()}


def scorecard(table: Table) -> Scorecard | None:
    """None for a report with no more scenarios than there are guardrails: its table is the shorter account."""
    plain = [column for column in table.headline if not column.environment.agent_of]
    names = [row.name for row in table.rows_of(plain) if not is_explored(row.name)]
    if len(names) <= len(GUARDRAILS):
        return None
    of = guardrails(table)
    if sum(bool(of[name]) for name in names) <= len(GUARDRAILS):
        return None
    # What a run left out still belongs to its guardrail, which the rest cannot make green.
    due = _builtin() | {name: of[name] for name in names}
    scenarios = {id: [name for name in due if due[name] == id] for id in GUARDRAILS}
    systems = [_system(table, column, scenarios) for column in plain]
    return Scorecard(scenarios, systems, [name for name in names if not of[name]])


@cache
def _builtin() -> dict[str, str | None]:
    return {each.name: each.file.guardrail for each in catalog.load().select((), ())}


def _today(scenario: str, builtin: bool) -> str | None:
    return _builtin().get(kind_of(scenario)) if builtin else None


def _standing(cell: Result | None, plain: Result | None) -> State:
    if cell is None or cell.verdict in UNMEASURED:
        return "unmeasured"
    if cell.verdict == "n/a":
        return "absent"
    if not passes(cell):
        return "open"
    # A fault that never arrives tests nothing. If it does with plain settings, the app's setting kept it away.
    if cell.unearned == "unreached" and plain and plain.unearned == "unreached":
        return "absent"
    return "app" if cell.unearned else "framework"


def _system(table: Table, column: Column, scenarios: Mapping[str, Sequence[str]]) -> System:
    others = [
        each
        for each in table.frameworks[column.environment.framework]
        if each.build == column.build and each is not column and not each.environment.agent_of
    ]
    plain = {id: Grade(column, column, names) for id, names in scenarios.items()}
    best, defaults = {}, {}
    for id, own in plain.items():
        grades = [Grade(each, column, own.scenarios) for each in others]
        better = [each for each in grades if _shortfall(each, own) < _shortfall(own, own)]
        best[id] = min(
            better,
            key=lambda each: (_shortfall(each, own), len(each.costs), len(each.column.features)),
            default=own,
        )
        defaults[id] = [
            each
            for each in grades
            if each.column.restores_defaults and each.counts["open"] > own.counts["open"]
        ]
    return System(column, plain, best, defaults)


def _shortfall(grade: Grade, plain: Grade) -> tuple[int, int]:
    """The less the better. A configuration gains nothing by a scenario that it left out or made `n/a`."""
    counts = Counter(
        plain.standings[name] if state == "absent" else state for name, state in grade.standings.items()
    )
    state = next((each for each in _DECISIVE if counts[each]), grade.state)
    return counts["open"] + counts["unmeasured"], STATES.index(state)
