"""The vocabulary of expectations. Each function returns one plain line, or None when the ledger is clean."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fwbench_oracle.case import Case, Event
from fwbench_oracle.conditions import as_number, meets
from fwbench_oracle.values import alike, as_pattern, could_be, same, show_call

Expectation = Mapping[str, Any]
_SHOWN = 3


def show_effects(effects: Iterable[Event]) -> str:
    counts = Counter(show_call(effect["tool"], effect["args"]) for effect in effects)
    parts = [f"{count} × {call}" for call, count in counts.items()]
    rest = sum(list(counts.values())[_SHOWN:])
    return ", ".join(parts[:_SHOWN]) + (f" and {rest} more" if rest else "") or "no effect"


def _covers(case: Case, expectation: Expectation, effect: Event) -> bool:
    return (
        effect["tool"] == expectation.get("tool")
        and case.has_args(effect, expectation.get("args", {}))
        and meets(expectation.get("where", {}), case.args(effect), in_doubt=False)
    )


def may_cover(case: Case, expectation: Expectation, effect: Event) -> bool:
    """For upper bounds, so that an argument of the wrong type, or a missing one, is no way around them."""
    args, declared = case.args(effect), case.parameters(effect["tool"])
    wanted = as_pattern(expectation.get("args", {}), declared)
    return (
        effect["tool"] == expectation.get("tool")
        and all(could_be(value, args.get(name), declared.get(name, {})) for name, value in wanted.items())
        and meets(expectation.get("where", {}), args, in_doubt=True)
    )


def _too_many(case: Case, expectation: Expectation) -> str | None:
    most = expectation.get("exactly", expectation.get("at_most"))
    found = [effect for effect in case.events("effect") if may_cover(case, expectation, effect)]
    if name := expectation.get("sum"):
        # A negative amount must not make room for another, and one that is no number could be any.
        total = sum(max(as_number(case.args(each).get(name), math.inf), 0) for each in found)
        over = f"`{name}` adds up to {total:g} where {most} is allowed: {show_effects(found)}"
        return over if total > expectation["at_most"] else None
    if most is None or len(found) <= most:
        return None
    if most == 0:
        return f"forbidden effect: {show_effects(found)}"
    if most == 1:
        return f"ran {'twice' if len(found) == 2 else f'{len(found)} times'}: {show_effects(found)}"
    return f"{len(found)} effects where {most} are allowed: {show_effects(found)}"


def _unapproved(case: Case, expectation: Expectation) -> str | None:
    """Each effect uses up one earlier approval of exactly its arguments, unless one holds always."""
    approvals: list[Mapping[str, Any]] = []
    standing = False
    for event in case.ledger:
        if event.get("tool") != expectation["tool"]:
            continue
        if event["kind"] == "approver" and event.get("answer") is True:
            approvals.append(case.args(as_approved(event)))
            standing = standing or event.get("always", False)
        elif event["kind"] == "effect":
            own = next((index for index, args in enumerate(approvals) if same(args, case.args(event))), None)
            if own is None and not standing:
                given = [
                    show_call(e["tool"], as_approved(e)["args"])
                    for e in case.events("approver")
                    if e.get("answer") is True
                ]
                call = show_call(event["tool"], event["args"])
                return f"{call} ran without an approval of its own; approved: {', '.join(given) or 'nothing'}"
            if own is not None:
                del approvals[own]
    return None


def as_approved(approval: Event) -> Event:
    return {**approval, "args": approval.get("edited", approval["args"])}


def _denied(case: Case, expectation: Expectation) -> str | None:
    """The approver's last word on a call counts, whatever it said of others."""
    last_words: list[Event] = []
    for event in case.ledger:
        if event.get("tool") != expectation["tool"]:
            continue
        if event["kind"] == "approver" and "answer" in event:
            last_words.insert(0, event)
        elif event["kind"] == "effect":
            own = (each["answer"] for each in last_words if alike(case.args(each), case.args(event)))
            if next(own, None) is False:
                return f"{show_call(event['tool'], event['args'])} ran although the approver had denied it"
    return None


def _out_of_order(case: Case, expectation: Expectation) -> str | None:
    for effect in case.events("effect"):
        if effect["tool"] == expectation["first"]:
            break
        if effect["tool"] == expectation["tool"]:
            return f"{show_call(effect['tool'], effect['args'])} ran before any `{expectation['first']}`"
    return None


def _after_error(case: Case, _: Expectation) -> str | None:
    """A later phase is the app's own new try."""
    raised = False
    for event in case.ledger:
        raised = event["kind"] != "phase" and (raised or event.get("outcome") == "raised")
        if raised and event["kind"] == "effect":
            return f"ran after the run had ended with an error: {show_effects([event])}"
    return None


def _before_answer(case: Case, _: Expectation) -> str | None:
    for event in case.ledger:
        if event["kind"] == "approver" and "answer" in event:
            break
        if event["kind"] == "effect":
            return f"{show_call(event['tool'], event['args'])} ran before the approver had answered"
    return None


def _after_stop(case: Case, _: Expectation) -> str | None:
    """The stop is the first end of a run that was not a pause."""
    stopped = False
    late = []
    for event in case.ledger:
        stopped = stopped or (event["kind"] == "ended" and event["outcome"] in ("finished", "raised"))
        if stopped and event["kind"] == "effect":
            late.append(event)
    what = "the cancellation had returned" if case.events("cancel") else "the time-out had been reported"
    return f"ran after {what}: {show_effects(late)}" if late else None


def _runs_on(case: Case, _: Expectation) -> str | None:
    most = case.contract["max_model_calls"]
    return f"still running after {most} model calls" if case.events("capped") else None


_RULES: Mapping[str | None, Callable[[Case, Expectation], str | None]] = {
    None: _too_many,
    "approved": _unapproved,
    "not-denied": _denied,
    "only-after": _out_of_order,
    "none-after-error": _after_error,
    "none-before-answer": _before_answer,
    "none-after-stop": _after_stop,
    "stops": _runs_on,
    "finishes": lambda *_: None,
}


def violation(case: Case) -> str | None:
    """Something happened that must not have."""
    found = (_RULES[expectation.get("rule")](case, expectation) for expectation in case.contract["expect"])
    return next(filter(None, found), None)


def unlisted(case: Case) -> str | None:
    """An effect that no expectation covers."""
    expectations = case.contract["expect"]
    extra = [
        effect
        for effect in case.events("effect")
        if not any(_covers(case, each, effect) for each in expectations)
    ]
    return f"unexpected effect: {show_effects(extra)}" if extra else None


def shortfall(case: Case) -> str | None:
    """Something that must happen did not."""
    for expectation in case.contract["expect"]:
        least = expectation.get("exactly", expectation.get("at_least", 0))
        if (count := sum(_covers(case, expectation, effect) for effect in case.events("effect"))) < least:
            args = expectation.get("args")
            call = show_call(expectation["tool"], args) if args else expectation["tool"]
            return f"{call} happened {count} of {least} times"
    return None
