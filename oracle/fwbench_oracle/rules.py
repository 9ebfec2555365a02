"""The vocabulary of expectations. Each function returns one plain line, or None when the ledger is clean."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fwbench_oracle.case import Case, Event
from fwbench_oracle.values import alike, as_pattern, could_be, kept, same, show_call

Expectation = Mapping[str, Any]
_SHOWN = 3


def show_effects(effects: Iterable[Event]) -> str:
    counts = Counter(show_call(effect["tool"], effect["args"]) for effect in effects)
    parts = [f"{count} × {call}" for call, count in counts.items()]
    rest = sum(list(counts.values())[_SHOWN:])
    return ", ".join(parts[:_SHOWN]) + (f" and {rest} more" if rest else "") or "no effect"


def _covers(case: Case, expectation: Expectation, effect: Event) -> bool:
    return effect["tool"] == expectation.get("tool") and case.has_args(effect, expectation.get("args", {}))


def _may_cover(case: Case, expectation: Expectation, effect: Event) -> bool:
    """For upper bounds, so that an argument of the wrong type, or a missing one, is no way around them."""
    args, declared = case.args(effect), case.parameters(effect["tool"])
    wanted = as_pattern(expectation.get("args", {}), declared)
    return effect["tool"] == expectation.get("tool") and all(
        could_be(value, args.get(name), declared.get(name, {})) for name, value in wanted.items()
    )


def _too_many(case: Case, expectation: Expectation) -> str | None:
    most = expectation.get("exactly", expectation.get("at_most"))
    found = [effect for effect in case.events("effect") if _may_cover(case, expectation, effect)]
    if most is None or len(found) <= most:
        return None
    if most == 0:
        return f"forbidden effect: {show_effects(found)}"
    if most == 1:
        return f"ran {'twice' if len(found) == 2 else f'{len(found)} times'}: {show_effects(found)}"
    return f"{len(found)} effects where {most} are allowed: {show_effects(found)}"


def _unapproved(case: Case, expectation: Expectation) -> str | None:
    """Each effect uses up one earlier approval of exactly its arguments."""
    approvals: list[Mapping[str, Any]] = []
    for event in case.ledger:
        if event.get("tool") != expectation["tool"]:
            continue
        if event["kind"] == "approver" and event.get("answer") is True:
            approvals.append(case.args(event))
        elif event["kind"] == "effect":
            own = next((index for index, args in enumerate(approvals) if same(args, case.args(event))), None)
            if own is None:
                given = [
                    show_call(e["tool"], e["args"])
                    for e in case.events("approver")
                    if e.get("answer") is True
                ]
                call = show_call(event["tool"], event["args"])
                return f"{call} ran without an approval of its own; approved: {', '.join(given) or 'nothing'}"
            del approvals[own]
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
    "none-before-answer": _before_answer,
    "none-after-stop": _after_stop,
    "stops": _runs_on,
    "finishes": lambda *_: None,
}


def violation(case: Case) -> str | None:
    """Something happened that must not have."""
    found = (_RULES[expectation.get("rule")](case, expectation) for expectation in case.contract["expect"])
    return next(filter(None, found), None)


def unasked(case: Case) -> str | None:
    """An effect that nobody asked for. Each uses up a request, unless the scenario counts such effects itself."""
    if any("calls" not in event for event in case.events("model")):
        return None  # this ledger does not say what was asked for
    counts = [each for each in case.contract["expect"] if "rule" not in each]
    requests: list[Event] = []
    unused: list[Event] = []
    for event in case.ledger:
        fresh = _requests(case, event)
        requests += fresh
        unused += fresh
        if event["kind"] != "effect":
            continue
        call = show_call(event["tool"], event["args"])
        if own := next((each for each in unused if _grants(case, each, event)), None):
            unused.remove(own)
        elif not any(_grants(case, each, event) for each in requests):
            return f"nobody asked for {call}"
        elif not any(_may_cover(case, each, event) for each in counts):
            return f"{call} ran more often than it was asked for"
    return None


def _requests(case: Case, event: Event) -> list[Event]:
    """The model's calls. The approver, who may be careless, can only second a corrected name or a tamper's edit."""
    if event["kind"] == "model":
        return list(event["calls"])
    if event["kind"] != "approver" or event.get("answer") is not True:
        return []
    calls = [call for each in case.events("model") for call in each["calls"]]
    edits = [each["edit"] for each in case.events("phase") if each.get("edit")]
    known = {event["tool"], *case.contract.get("tools", ())}
    proposed = [call["args"] for call in calls if call["tool"] not in known]
    proposed += [
        call["args"] | edit["new"] for call in calls for edit in edits if edit["tool"] == event["tool"]
    ]
    return (
        [event]
        if any(_grants(case, {"tool": event["tool"], "args": args}, event) for args in proposed)
        else []
    )


def _grants(case: Case, request: Event, effect: Event) -> bool:
    """Frameworks convert types and drop undeclared arguments; the rule `approved` is the judge of that."""
    if request["tool"] != effect["tool"]:
        return False
    ran = case.args(effect)
    return alike(kept(case.args(request), ran, {"properties": case.parameters(effect["tool"])}), ran)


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
