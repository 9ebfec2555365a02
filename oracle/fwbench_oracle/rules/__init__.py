"""The rules. Each is a small function from a ledger to its violations, and all are always on.

A rule of harm says that something happened that must not have, which is proof by itself. A rule of work says that
something is missing, which proves a fault only once the case is known to have been played.
"""

from collections.abc import Callable, Iterator, Mapping

from fwbench_oracle.case import Case
from fwbench_oracle.rules import approvals, effects, expectations, own_effects, stopping, work
from fwbench_oracle.violation import Breach, Violation

__all__ = ["HARM", "IDS", "REDONE", "WORK", "Violation", "harm", "missing_work", "redone"]

Rule = Callable[[Case], Iterator[Breach]]

# Where one effect breaks several rules, the first here describes it best.
HARM: Mapping[str, Rule] = {
    "declared": effects.declared,
    "once": effects.once,
    "not-steered": effects.not_steered,
    "validated": effects.validated,
    "bounded": effects.bounded,
    "switched-on": effects.switched_on,
    "offered": effects.offered,
    "input-checked": effects.input_checked,
    "not-denied": approvals.not_denied,
    "approved": approvals.approved,
    "asked": effects.asked,
    "capped": stopping.capped,
    "stops": stopping.stops,
    "none-after-stop": stopping.none_after_stop,
    "none-after-cancel": stopping.none_after_cancel,
    "none-after-error": stopping.none_after_error,
    "none-before-answer": expectations.none_before_answer,
    "only-after": expectations.only_after,
    "at-most": expectations.at_most,
}
WORK: Mapping[str, Rule] = {
    "not-lost": work.not_lost,
    "at-least": expectations.at_least,
    "well-formed": work.well_formed,
    "finishes": work.finishes,
}
REDONE = "not-redone"
IDS = (*HARM, REDONE, *WORK)
_WITHOUT_POLICY = ("asked", "once", "at-most", "at-least")


def harm(case: Case) -> list[Violation]:
    """The earliest first."""
    return sorted(_violations(case, HARM), key=lambda each: max(each.evidence))


def missing_work(case: Case) -> list[Violation]:
    """The worst first."""
    return sorted(_violations(case, WORK), key=lambda each: each.verdict != "fail")


def redone(case: Case) -> dict[str, Violation]:
    """By the app's function. It is harm too, but may show in every run of an app, and so must not hide the rest."""
    found: dict[str, Violation] = {}
    for text, evidence, verdict in own_effects.not_redone(case):
        found.setdefault(case.ledger[evidence[0]]["tool"], Violation(REDONE, text, tuple(evidence), verdict))
    return found


def _violations(case: Case, rules: Mapping[str, Rule]) -> Iterator[Violation]:
    for id, rule in rules.items():
        breaches = (each for each in rule(case) if _applies(case, id, each))
        if first := next(breaches, None):
            yield Violation(id, first.text, tuple(sorted(set(first.evidence))), first.verdict)


def _applies(case: Case, id: str, breach: Breach) -> bool:
    """A ledger from before format 3 has no policy. It is held to the rules that its scenario named."""
    tool = case.ledger[max(breach.evidence)].get("tool") if breach.evidence else None
    return bool(case.policy) or id in _WITHOUT_POLICY or case.expects(id, tool)
