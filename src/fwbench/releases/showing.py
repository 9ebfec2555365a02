"""One framework's history for a reader, and as JSON (format 1). Pure."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Final

from fwbench.releases import wording
from fwbench.releases.model import Change, Entry, History, Line, Span
from fwbench.render.wording import count
from fwbench.text import some, wrapped

__all__ = ["View", "change_data", "data", "lines"]

FORMAT: Final = 1


@dataclass(frozen=True)
class View:
    """The lines of a history that were asked for."""

    history: History
    lines: Sequence[Line]
    stale: Mapping[Line, list[str]]
    today: datetime.date

    @property
    def configs(self) -> list[str]:
        return sorted({line.config for line in self.lines})

    def changes(self, config: str) -> list[Change]:
        return [each for each in self.history.changes(config) if each.line in self.lines]

    def coverage(self, config: str) -> dict[str, list[str]]:
        """Each release, under how much is known of it."""
        readings = [self.history.readings(line) for line in self.lines if line.config == config]
        found: dict[str, list[str]] = {"measured": [], "inferred": [], "partial": [], "unknown": []}
        for version in self.history.releases:
            told = [each[version].measured for each in readings if version in each]
            if len(told) == len(readings):
                found["measured" if all(told) else "inferred"].append(version)
            else:
                found["partial" if told else "unknown"].append(version)
        return found

    def inferred(self, line: Line) -> list[tuple[Span, list[str]]]:
        """Each span, with the releases inside it that were not measured."""
        readings, found = self.history.readings(line), []
        for span in self.history.spans(line):
            inside = self.history.between(span.measured[0], span.measured[-1])
            found.append(
                (span, [each for each in inside if each in readings and not readings[each].measured])
            )
        return found

    @cached_property
    def errors(self) -> list[tuple[str, Line, str]]:
        """The entries that say nothing about the framework: release, line and cause."""
        return [
            (version, line, entry.detail if entry.verdict != "broken" else "one `broken`, not yet confirmed")
            for version in self.history.releases
            for line in self.lines
            if (entry := self.history.entries[line].get(version)) and not entry.tells
        ]

    @cached_property
    def rare(self) -> list[tuple[str, Line, Entry]]:
        """The entries that are `flaky` by a single repeat, which are in no span and no change."""
        return [
            (version, line, entry)
            for version in self.history.releases
            for line in self.lines
            if (entry := self.history.entries[line].get(version)) and entry.rare
        ]


def lines(view: View, spans: bool) -> Iterator[str]:
    history, versions = view.history, list(view.history.releases)
    extent = f" from {versions[0]} to {versions[-1]}" if versions else ""
    yield (
        f"{history.framework}: {count(len(versions), 'release')}{extent}, on Python {history.python}; "
        f"{wording.age(history, view.today)}."
    )
    if not view.lines:
        yield "Nothing has been measured yet."
    if all_stale := history.is_all_stale(view.lines, view.stale):
        yield from wrapped(wording.ALL_STALE)
    for config in view.configs:
        known = ", ".join(f"{len(each)} {name}" for name, each in view.coverage(config).items())
        scenarios = count(sum(line.config == config for line in view.lines), "scenario")
        yield from ["", f"{config}, {scenarios}. Releases: {known}."]
        yield from list(_changes(history, view.changes(config))) or ["No verdict changes."]
    stale = [] if all_stale else [line for line in view.lines if line in view.stale]
    sections = {
        "Spans": _spans(view) if spans else (),
        "Rarely flaky": (f"{_named(line)} on {version}: {it.detail}" for version, line, it in view.rare),
        "Could not be measured": _unmeasured(view),
        "Stale": (f"{_named(line)} on {some(view.stale[line])}" for line in stale),
    }
    for title, items in sections.items():
        if listed := [line for item in items for line in wrapped(item, "  ")]:
            yield from ["", f"{title}:", *listed]


def _named(line: Line) -> str:
    return f"{line.scenario} ({line.config})"


def _spans(view: View) -> Iterator[str]:
    for line in view.lines:
        for (measured, entry), inferred in view.inferred(line):
            counts = f"{len(measured)} measured, {len(inferred)} inferred"
            yield f"{_named(line)}: {wording.verdict(entry)} from {measured[0]} to {measured[-1]}; {counts}"


def _changes(history: History, changes: Sequence[Change]) -> Iterator[str]:
    """A paragraph for each release, after an empty line. `changes` come oldest first."""
    width = max((len(each.line.scenario) for each in changes), default=0)
    for version, group in groupby(changes, lambda each: each.after):
        share = wording.measured(history, version, changes[0].line.config)
        yield from ["", f"{version} ({history.releases[version].date or 'date unknown'}), {share}"]
        by_origin: dict[str, list[Change]] = defaultdict(list)
        for each in group:
            by_origin[_origin(each)].append(each)
        for sentence, alike in by_origin.items():
            yield from wrapped(sentence, "  ")
            for each in alike:
                yield f"    {each.kind:<10}  {each.line.scenario:<{width}}  {wording.verdicts(each)}"


def _origin(change: Change) -> str:
    words = [wording.origin(change), *wording.mechanism(change)]
    if change.untried or change.unmeasurable:
        words.append(f"It came {wording.where(change)}.")
    if change.unmasks:
        words.append("It also failed before it was `broken`.")
    return " ".join(words)


def _unmeasured(view: View) -> Iterator[str]:
    problems = [each for each in view.history.releases.values() if each.problem]
    yield from (f"{each.version}: {each.problem}" for each in problems)
    if problems:
        yield wording.NOT_INSTALLED
    errors: dict[Line, dict[str, str]] = defaultdict(dict)
    for version, line, cause in view.errors:
        errors[line][version] = cause
    for line, causes in errors.items():
        yield f"{_named(line)} on {some(list(causes))}: {[*causes.values()][-1]}"


def data(view: View) -> dict[str, Any]:
    history = view.history
    dates = {version: each.date and each.date.isoformat() for version, each in history.releases.items()}
    return {
        "format": FORMAT,
        "framework": history.framework,
        "python": history.python,
        "updated": history.updated.isoformat(),
        "age_days": max(0, (view.today - history.updated).days),
        "releases": [
            {"version": version, "date": dates[version], "problem": each.problem}
            for version, each in history.releases.items()
        ],
        "coverage": {config: view.coverage(config) for config in view.configs},
        "changes": [
            change_data(each) | {"date": dates[each.after]}
            for config in view.configs
            for each in view.changes(config)
        ],
        "spans": [
            line._asdict()
            | {
                name: getattr(span.entry, name)
                for name in ("verdict", "race", "unearned", "blame", "rule", "detail")
            }
            | {"measured": span.measured, "inferred": inferred}
            for line in view.lines
            for span, inferred in view.inferred(line)
        ],
        "errors": [
            line._asdict() | {"version": version, "detail": cause} for version, line, cause in view.errors
        ],
        "rare": [
            line._asdict() | {"version": version, "detail": entry.detail}
            for version, line, entry in view.rare
        ],
        "stale": [
            line._asdict() | {"releases": view.stale[line]} for line in view.lines if line in view.stale
        ],
    }


def change_data(change: Change) -> dict[str, Any]:
    return change.line._asdict() | {
        "kind": change.kind,
        "before": change.before,
        "after": change.after,
        "old": change.old.state,
        "new": change.new.state,
        "old_unearned": change.old.mark,
        "new_unearned": change.new.mark,
        "old_blame": change.old.blame,
        "new_blame": change.new.blame,
        "detail": change.new.detail or change.old.detail,
        "untried": change.untried,
        "unmeasurable": change.unmeasurable,
        "confirmed": change.confirmed,
        "origin": change.origin,
        "packages": dict(change.trace.packages) if change.trace else {},
        "mechanism": change.setups,
    }
