"""The repeats of a cell as one verdict."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Self

from fwbench.results.schema import CaseSummary, Mark, Result, Verdict
from fwbench_oracle import combine

_WORST_FIRST: Sequence[Verdict] = ("fail", "flaky", "broken", "error", "skipped", "pass", "n/a")


@dataclass(frozen=True)
class Cell:
    """The part of a `Result` that is measured."""

    verdict: Verdict
    detail: str
    notes: Sequence[str] = ()
    unearned: Mark | None = None
    tally: Mapping[Verdict, int] = field(default_factory=dict)
    cases: Sequence[CaseSummary] = ()
    known_race: bool = False
    blame: Mark | None = None
    rule: str | None = None
    finding: str | None = None
    would_help: str | None = None
    seconds: float = 0
    reproducer: str | None = None

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(**{each.name: getattr(result, each.name) for each in fields(cls)})


def merge_repeats(parts: Sequence[Cell], races: Sequence[str] = ()) -> Cell:
    """Each part is one repeat, or an earlier merge. `races` explain the known races that touch the cell."""
    tally: Counter[Verdict] = sum((Counter(each.tally or {each.verdict: 1}) for each in parts), Counter())
    verdict = combine(tally)
    # Of a flaky cell, the worst repeat is told. One that blames nobody else is worse than one that does.
    told = _worst(tally) if verdict == "flaky" else verdict
    agreeing = [each for each in parts if told == _told(each)] or parts
    shown = min(agreeing, key=lambda each: bool(each.blame))
    notes = [
        *(note for each in agreeing for note in each.notes),
        *(f"a known race: {text}" for text in races),
    ]
    marks = {each.unearned for each in parts} if verdict == "pass" else set()
    return Cell(
        verdict,
        shown.detail,
        list(dict.fromkeys(notes)),
        next((each for each in ("unreached", "provider", "app-code") if each in marks), None),
        dict(tally),
        [case for each in parts for case in each.cases],
        bool(races) or any(each.known_race for each in parts),
        shown.blame,
        shown.rule,
        shown.finding,
        shown.would_help,
        round(sum(each.seconds for each in parts), 2),
        next((each.reproducer for each in parts if each.reproducer), None),
    )


def rate(tally: Mapping[Verdict, int]) -> str:
    """Such as `fail in 2 of 5 repeats`, for the verdict that a flaky cell's detail tells of."""
    return f"{_worst(tally)} in {tally[_worst(tally)]} of {sum(tally.values())} repeats"


def _worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_WORST_FIRST.index)


def _told(cell: Cell) -> Verdict:
    return _worst(cell.tally) if cell.verdict == "flaky" and cell.tally else cell.verdict
