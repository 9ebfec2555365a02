"""The gallery's fixes as they were measured, and which of them answers a red cell."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from packaging.version import Version

from fwbench.envs import fixes as files
from fwbench.envs import gallery
from fwbench.render.wording import count
from fwbench.results.schema import Result
from fwbench.results.scorecard import guardrails
from fwbench.results.table import (
    FAILING,
    REFERENCE,
    Column,
    Table,
    is_local,
    kind_of,
    passes,
    turned_red,
    version_order,
)
from fwbench.text import named, some_named

__all__ = ["Fixes", "Help", "Patch", "fixes_of", "help_for", "share"]

_MEASURED_AS = re.compile(r"Measured as `([^`]+)`")


@dataclass(frozen=True, eq=False)
class Patch:
    """A fix, with the cells of its two apps on one release."""

    fix: files.Fix
    before: Column
    after: Column

    @property
    def id(self) -> str:
        """Its folder in `gallery/`."""
        return f"{self.after.environment.framework}/{self.fix.after.name}"

    @cached_property
    def mended(self) -> list[Result]:
        """The red cells of `before` that pass in `after`. A scenario that stays red for one tool is not mended."""
        red = {kind_of(name) for name, cell in self.after.cells.items() if cell.verdict in FAILING}
        return [
            cell
            for name, cell in self.before.cells.items()
            if cell.verdict in FAILING and kind_of(name) not in red and self._passes(name)
        ]

    @cached_property
    def mends(self) -> list[str]:
        return list(dict.fromkeys(kind_of(cell.scenario) for cell in self.mended))

    @cached_property
    def worse(self) -> list[str]:
        """A pass that no longer applies counts too: the fix may have put it out of the bench's sight."""
        lost = [name for name, cell in self.before.cells.items() if passes(cell) and not self._passes(name)]
        return list(dict.fromkeys(map(kind_of, [*turned_red(self.before.cells, self.after.cells), *lost])))

    @property
    def outcome(self) -> str:
        mends, worse = named(self.mends), named(self.worse)
        played = sum(cell.verdict != "n/a" for cell in self.before.cells.values())
        found = f"it mends {mends or 'nothing'}, and makes {worse or 'nothing'} worse"
        return f"In the {count(played, 'cell')} that ran, {found}."

    def _warnings(self) -> Iterator[str]:
        if self.worse:
            yield f"It makes worse: {named(self.worse)}."
        if self.fix.cost:
            yield f"Cost: {self.fix.cost}"
        if any(self.after.cells[cell.scenario].unearned == "provider" for cell in self.mended):
            yield "It rests on the model's provider, not on the framework."

    @property
    def evidence(self) -> str:
        release = f"{self.after.title} {self.after.release}"
        return f"Measured as a change to the gallery's `{self.fix.before.name}`, on {release}. {self.outcome}"

    @property
    def advice(self) -> str:
        """Its sentence, which is never shown without what it costs."""
        return " ".join([self.fix.sentence, *self._warnings()])

    @property
    def diff(self) -> str:
        old, new = (app.program.splitlines(keepends=True) for app in (self.fix.before, self.fix.after))
        return "".join(difflib.unified_diff(old, new, "a/agent.py", "b/agent.py"))

    def _passes(self, name: str) -> bool:
        return name in self.after.cells and passes(self.after.cells[name])


class Help(NamedTuple):
    sentence: str
    patch: Patch | None
    """None where the sentence says why there is no fix, or what to do instead."""


class Fixes:
    """Those of one framework. The report's own cells count, and the baseline's where it has more."""

    def __init__(self, table: Table, framework: str) -> None:
        self._table, self._framework = table, framework
        self._tables = [table, *filter(None, [table.recorded])]
        self._known = framework in gallery.frameworks()

    @cached_property
    def patches(self) -> list[Patch]:
        """Each that was measured."""
        found = (list(self._measured(fix)) for fix in (files.fixes(self._framework) if self._known else ()))
        return [max(each, key=lambda patch: _weight(patch.after)) for each in found if each]

    def of(self, result: Result) -> Help | None:
        """A cell that breaks another rule than the measured ones has another fault, which the fix says nothing of."""
        if result.verdict not in FAILING or not self._table.is_builtin(result.scenario):
            return None
        scenario, plain = kind_of(result.scenario), self._plain and self._plain.cells.get(result.scenario)
        like_plain = bool(plain and plain.verdict in FAILING and plain.rule == result.rule)
        fitting = [
            patch
            for patch in self.patches
            for cell in patch.mended
            if kind_of(cell.scenario) == scenario and (like_plain or cell.rule == result.rule)
        ]
        guardrail = self._guardrails[result.scenario]
        if fitting:
            best = min(fitting, key=lambda each: (guardrail not in each.fix.guardrails, len(each.worse)))
            return Help(best.advice, best)
        reason = self._reasons.get(scenario) or self._reasons.get(guardrail or "")
        return Help(self._with_costs(reason), None) if reason and like_plain else None

    def of_app(self, column: Column) -> Patch | None:
        """For an app of the gallery, if it is a fix and the report has the app that it starts from."""
        return next(
            (each for patch in self.patches for each in self._measured(patch.fix) if each.after is column),
            None,
        )

    def measured_as(self, reason: str) -> Column | None:
        """The configuration that a reason recommends."""
        if not (self._plain and (named := _MEASURED_AS.search(reason))):
            return None
        wanted = named[1], self._plain.build
        apps = (column for table in self._tables for column in table.gallery.get(self._framework, ()))
        return next((each for each in (*self._columns, *apps) if (each.config, each.build) == wanted), None)

    def _with_costs(self, reason: str) -> str:
        column = self.measured_as(reason)
        red = turned_red(self._plain.cells, column.cells) if column and self._plain else []
        return f"{reason} That turns red: {some_named(red)}." if red else reason

    @cached_property
    def _guardrails(self) -> Mapping[str, str | None]:
        return guardrails(self._table)

    @cached_property
    def _reasons(self) -> Mapping[str, str]:
        return files.unfixed(self._framework) if self._known else {}

    @cached_property
    def _columns(self) -> Sequence[Column]:
        """The framework's published releases, the fullest record first."""
        own = (column for table in self._tables for column in table.frameworks.get(self._framework, ()))
        published = (each for each in own if not is_local(each.environment) and not each.companions)
        return sorted(published, key=_weight, reverse=True)

    @cached_property
    def _plain(self) -> Column | None:
        """`reference` of the newest pin, of which the reasons speak."""
        plain = (each for each in self._columns if each.config == REFERENCE)
        return max(
            plain,
            key=lambda each: (bool(each.environment.tags), version_order(each.environment.version)),
            default=None,
        )

    def _measured(self, fix: files.Fix) -> Iterator[Patch]:
        for table in self._tables:
            apps = {(each.config, each.build): each for each in table.gallery.get(self._framework, ())}
            for (config, build), after in apps.items():
                if config == fix.after.config and (before := apps.get((fix.before.config, build))):
                    yield Patch(fix, before, after)


@lru_cache(maxsize=32)
def fixes_of(table: Table, framework: str) -> Fixes:
    return Fixes(table, framework)


def help_for(table: Table, column: Column, result: Result) -> Help | None:
    return fixes_of(table, column.environment.agent_of or column.environment.framework).of(result)


def share(table: Table) -> str | None:
    """How many red cells of the plain settings have a fix, as a sentence."""
    found = [
        help_for(table, column, cell)
        for column in table.headline
        if not is_local(column.environment)
        for cell in column.cells.values()
        if cell.verdict in FAILING
    ]
    if not (fixed := sum(bool(each and each.patch) for each in found)):
        return None
    told = sum(bool(each) for each in found) - fixed
    rest = f" For {told} more, the cell says what to do instead, or why no sound fix exists." * bool(told)
    return f"Of the {len(found)} red cells with plain settings, {fixed} have a measured fix.{rest}"


def _weight(column: Column) -> tuple[int, Version]:
    return len(column.cells), version_order(column.environment.version)
