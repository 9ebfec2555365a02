"""What two cells with the same verdict did differently."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from fwbench.results.compare import Change, Comparison
from fwbench.results.schema import CUT_OFF, CaseSummary, Effect, Result
from fwbench.results.table import digest_kind

__all__ = ["Difference", "differences"]

_LISTED = 3
"""Where more calls of one tool differ, as in a loop, only their sum is told."""
_MAX_CALL = 120
_ID_OR_TIME = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?<![0-9a-f])(?=\d*[a-f])[0-9a-f]{16,}"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*"
    r"|\b(1[7-9]|20)\d{8}(\d{3}){0,3}(\.\d+)?\b",  # since 1970, in seconds down to nanoseconds
    re.IGNORECASE,
)

_Fact = tuple[str, str, str]
"""What is counted, the tool, and its arguments."""


@dataclass(frozen=True)
class Difference:
    """One change in behaviour, and the cells that have it."""

    lines: Sequence[str]
    """As the first cell shows it."""
    variant: str
    """The case of that cell that the lines tell of."""
    cells: Sequence[Change]


def differences(comparison: Comparison) -> list[Difference]:
    if comparison.old.run.fwbench != comparison.new.run.fwbench:
        return []
    same = comparison.of("same")
    shapes: dict[Hashable, dict[int, tuple[str, list[str]]]] = defaultdict(dict)
    for index, change in enumerate(same):
        old, new = change.old, change.cell
        assert old is not None
        for variant in ("attack", "control") if _comparable(old, new) else ():
            before, after = ([case for case in side.cases if case.variant == variant] for side in (old, new))
            for shape, lines in _compare(before, after) if before and after else ():
                shapes[new.framework, old.version, new.version, shape].setdefault(index, (variant, lines))
    # What always changes together is one change.
    together: dict[tuple[str, tuple[int, ...]], list[str]] = defaultdict(list)
    for cells in shapes.values():
        variant, lines = next(iter(cells.values()))
        together[variant, tuple(cells)] += lines
    return [
        Difference(lines, variant, [same[index] for index in indexes])
        for (variant, indexes), lines in together.items()
    ]


def _comparable(old: Result, new: Result) -> bool:
    """Under a race a difference may be luck. Between two formats it may come from fwbench's own adapters."""
    if old.known_race or new.known_race or new.verdict == "flaky":
        return False
    return _format(old) == _format(new)


def _format(result: Result) -> Hashable:
    """A merged or migrated report has one number, so each cell's own format is known by what the cell says."""
    marks = {"unearned", "blame"} & result.model_fields_set
    return digest_kind(result), frozenset(marks), all(case.behaviour for case in result.cases)


def _compare(old: Sequence[CaseSummary], new: Sequence[CaseSummary]) -> Iterator[tuple[Hashable, list[str]]]:
    """Each change comes with its shape, which leaves out the names of tools and their arguments."""
    endings = [[case.behaviour.endings if case.behaviour else [] for case in side] for side in (old, new)]
    if all(any(CUT_OFF in each for each in side) for side in endings):
        return  # the rig decided how much was done
    yield from _counts([_facts(case) for case in old], [_facts(case) for case in new])
    if all(Counter(each) == Counter(side[0]) for side in endings for each in side):
        before, after = (Counter(side[0]) for side in endings)
        if before != after:
            shape = frozenset(before - after), frozenset(after - before)
            yield shape, [f"ending: {_in_turn(endings[0][0])} → {_in_turn(endings[1][0])}"]


def _counts(old: list[Counter[_Fact]], new: list[Counter[_Fact]]) -> Iterator[tuple[Hashable, list[str]]]:
    """A count that differs between the repeats of one side is left out."""
    changed: dict[tuple[str, str], list[_Fact]] = defaultdict(list)
    for fact in sorted({*old[0], *new[0]}):
        steady = all(each[fact] == side[0][fact] for side in (old, new) for each in side)
        if steady and old[0][fact] != new[0][fact]:
            changed[fact[:2]].append(fact)
    for (what, tool), facts in changed.items():
        counts = [(_cut(f"{tool}({fact[2]})"), old[0][fact], new[0][fact]) for fact in facts]
        if len(counts) > _LISTED:
            before, after = (
                sum(n for f, n in side[0].items() if f[:2] == (what, tool)) for side in (old, new)
            )
            counts = [(f"{tool}(…)", before, after)] if before != after else counts[:_LISTED]
        shape = what, frozenset((before, after) for _, before, after in counts)
        yield shape, [f"{what.format(call)}: {before} → {after}" for call, before, after in counts]


def _facts(case: CaseSummary) -> Counter[_Fact]:
    calls: dict[str, Iterable[Effect]] = {"effects of {}": case.effects}
    if case.behaviour:
        calls["calls of {} without an effect"] = case.behaviour.other_calls
        calls["questions to the approver about {}"] = case.behaviour.questions
    return Counter((what, call.tool, _arguments(call)) for what, own in calls.items() for call in own)


def _arguments(call: Effect) -> str:
    shown = (
        f"{name}={json.dumps(_plain(value), ensure_ascii=False, sort_keys=True)}"
        for name, value in sorted(call.args.items())
    )
    return _ID_OR_TIME.sub("…", ", ".join(shown))


def _plain(value: Any) -> Any:
    """With 100 for 100.0, at any depth."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _cut(call: str) -> str:
    return call if len(call) <= _MAX_CALL else f"{call[: _MAX_CALL - 2]}…)"


def _in_turn(endings: Sequence[str]) -> str:
    runs = [(ending, len(list(own))) for ending, own in groupby(endings)]
    return ", ".join(ending if times == 1 else f"{times} × {ending}" for ending, times in runs) or "none"
