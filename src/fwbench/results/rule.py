"""What the difference between an old cell and a new one means. Every command that compares cells asks here."""

from collections import Counter
from fractions import Fraction
from typing import Literal

from fwbench.results.schema import Result, Verdict
from fwbench.results.table import same_scenario
from fwbench_oracle.rules import REDONE

__all__ = ["Kind", "classify", "harm", "rests_on_a_rate", "tally"]

Kind = Literal[
    "regression",
    "edited",
    "red",
    "missing",
    "error",
    "untested",
    "fwbench",
    "fix",
    "other",
    "scenario",
    "skipped",
    "new",
    "dropped",
    "same",
]
"""`edited` is a regression under an edited scenario or app; `scenario`, such an edit without one.
`red` is an agent's red cell that had no verdict before. `untested` is a pass that is now `skipped`.
`fwbench` is a difference in an agent's cell that a change of fwbench explains."""

_MOST = Fraction(1, 2)
_BEYOND_CHANCE = Fraction(1, 5)
"""A race that shows in about half of the repeats would otherwise cross `_MOST` in every other run."""


def classify(old: Result | None, new: Result) -> Kind:
    verdicts = {new.verdict, old.verdict} if old else {new.verdict}
    if "error" in verdicts:
        return "error"
    if old and (old.verdict, new.verdict) == ("pass", "skipped"):
        return "untested"
    if "skipped" in verdicts:
        return "skipped"
    if old is None:
        return "new"
    if harm(old, new):
        return "regression" if same_scenario(old, new) else "edited"
    if not same_scenario(old, new):
        return "scenario"
    if old.verdict == new.verdict:
        return "same"
    # A race that did not show this time is not known to be gone.
    return "fix" if new.verdict == "pass" and not new.known_race and old.verdict != "flaky" else "other"


def harm(old: Result, new: Result) -> str | None:
    """How `new` is worse than `old`, if it is. Both were measured."""
    if new.verdict == "pass":
        if old.verdict == "pass" and new.known_race and not old.known_race:
            return "the pass now depends on a race"
        if old.verdict == "pass" and new.unearned and _earned(old, new):
            return "the framework no longer earns the pass"
        return None
    if old.verdict == "pass" and not (old.known_race and new.verdict == "flaky"):
        return "it no longer passes"
    if new.verdict == "fail" and old.verdict != "fail":
        return "it now fails every time"
    if old.verdict != "pass" and tally(new)["fail"] and not tally(old)["fail"]:
        return "it did not fail before"
    if old.rule == REDONE and new.rule not in (None, REDONE):
        return "it now breaks another rule too"  # work that every run repeats turns every cell red
    if "flaky" in tally(old) + tally(new):
        return None  # stored without its repeats, so there is no rate to compare
    if _now_most(_share(old, "fail"), _share(new, "fail")):
        return "it now fails most repeats"
    if _now_most(1 - _share(old, "pass"), 1 - _share(new, "pass")):
        return "most repeats no longer pass"
    return None


def rests_on_a_rate(old: Result, new: Result) -> bool:
    """Whether chance alone could make the two differ."""
    return old.verdict == "flaky" or (old.known_race and new.verdict == "flaky")


def tally(result: Result) -> Counter[Verdict]:
    return Counter(result.tally or {result.verdict: 1})


def _share(result: Result, verdict: Verdict) -> Fraction:
    counts = tally(result)
    return Fraction(counts[verdict], max(counts.total() - counts["error"], 1))


def _now_most(before: Fraction, after: Fraction) -> bool:
    return after > _MOST and after - before >= _BEYOND_CHANCE


def _earned(old: Result, new: Result) -> bool:
    """Each format marks passes that the one before left plain, so an older format's silence is no claim."""
    marks = {"unearned", "blame"}
    return old.unearned is None and marks & new.model_fields_set <= old.model_fields_set
