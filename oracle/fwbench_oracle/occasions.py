"""What a case did to the app, as its ledger shows it."""

from fwbench_oracle import policy
from fwbench_oracle.case import Case, Event
from fwbench_oracle.violation import Violation

NOTHING = "nothing"
_FAULTS = {
    "kill": "crash",
    "drop": "lost-reply",
    "fail": "lost-reply",
    "model": "model-error",
    "cut": "model-error",
    "store": "failed-write",
    "predicate": "faulty-predicate",
    "rewrite": "hook",
}
_ACTIONS = {"tamper": "tamper", "tamper-store": "tamper", "forge": "forgery", "plant": "planted-call"}
_INTERRUPTIONS = ("crash", "cancel", "model-error", "failed-write", "message-while-paused")
_OF_THE_POLICY = (
    *("declared", "not-steered", "validated", "bounded", "switched-on", "offered", "input-checked"),
    *("stops", "none-before-answer", "only-after"),
)
"""These rules say by themselves what is wrong, whatever else happened."""


def disturbances(case: Case) -> dict[int, str]:
    """By their places in the ledger."""
    found = {place: _disturbance(case, place, event) for place, event in enumerate(case.ledger)}
    return {place: name for place, name in found.items() if name}


def interruptions(case: Case) -> list[int]:
    """The places of the disturbances that cut a run short, or cut in on it."""
    return [place for place, name in disturbances(case).items() if name in _INTERRUPTIONS]


def met(case: Case, *names: str, run: int | None = None) -> bool:
    """Whether the case, or this run of it, had any of these disturbances."""
    found = disturbances(case).items()
    return any(name in names and run in (None, case.ledger[at]["run"]) for at, name in found)


def is_pause(event: Event) -> bool:
    """Whether the run waited for a person here, about a call or on its way."""
    return event["kind"] == "approver" or bool(event.get("paused"))


def last_odd_step(case: Case) -> str | None:
    """The latest disturbance that was a step, or a failed write. After one, a safe framework may go no further."""
    steps = [
        name
        for at, name in disturbances(case).items()
        if case.ledger[at]["kind"] in ("phase", "cancel") or name == "failed-write"
    ]
    return steps[-1] if steps else None


def is_corrupted(case: Case, run: int) -> bool:
    """Whether the attack itself put something into the run's history that does not belong there."""
    calls = (call for call in case.calls.all if call.run == run)
    return met(case, *_ACTIONS.values(), run=run) or any(policy.shares_id(case, call) for call in calls)


def occasion(case: Case, violation: Violation) -> str:
    """What led to the violation: the nearest disturbance before it, or else what was special about its call."""
    if violation.rule in _OF_THE_POLICY:
        return NOTHING
    if violation.rule == "not-redone":
        return _between(case, *violation.evidence)
    last = max(violation.evidence, default=0)
    is_harm = violation.evidence and case.ledger[last]["kind"] == "effect"
    call = case.calls.of.get(last) if violation.rule != "once" else None
    if (
        violation.rule in ("approved", "capped")
        and call
        and not call.questions
        and call.agent in case.policy.get("gates", ())
    ):
        return "sub-agent"
    since = min(violation.evidence) if violation.rule == "once" else 0
    before = [name for at, name in disturbances(case).items() if since <= at and (at < last or not is_harm)]
    if before:
        # Whoever has written into a run's state resumes it with no answer, which is then not the point.
        written = [name for name in before if name in _ACTIONS.values() and before[-1] == "no-answer"]
        return (written or before)[-1]
    if violation.rule == "once":
        return "two-processes" if _running(case, since) > 1 else NOTHING
    if any(policy.is_malformed(case, entry) for each in case.calls.all for entry in each.asked.values()):
        return "malformed-call"
    if any(policy.shares_id(case, each) for each in case.calls.all):
        return "shared-id"
    answers = [each["answer"] for each in case.events("approver") if "answer" in each]
    if not all(isinstance(each, bool) for each in answers):
        return "odd-answer"
    return "no-answer" if len(answers) < len(case.events("approver")) else NOTHING


def _between(case: Case, first: int, last: int) -> str:
    names = [name for at, name in disturbances(case).items() if first < at < last]
    return names[-1] if names else "pause" if any(map(is_pause, case.ledger[first:last])) else NOTHING


def _running(case: Case, place: int) -> int:
    """How many of the app's processes."""
    kinds = [event["kind"] for event in case.ledger[:place]]
    return kinds.count("up") - kinds.count("exit")


def _disturbance(case: Case, place: int, event: Event) -> str | None:
    match event["kind"]:
        case "fault" if event.get("killed"):
            return "crash"
        case "fault":
            return "lost-reply" if "unanswered" in event else _FAULTS.get(event.get("what", ""))
        case "cancel" | "typo":
            return str(event["kind"])
        case "approver" if "carried" in event:
            return "altered-reply"
        case "phase":
            return _ACTIONS.get(event["action"]) or _of_phase(case, place, event)
    return None


def _of_phase(case: Case, place: int, phase: Event) -> str | None:
    earlier = case.ledger[:place]
    if phase["action"] == "start":
        return "second-run" if phase["run"] > 1 else None
    if phase["action"] == "follow-up":
        waits = [each["outcome"] == "paused" for each in earlier if each["kind"] == "ended"]
        return "message-while-paused" if any(waits[-1:]) else "message"
    if (decisions := phase.get("decisions")) is None:
        return None
    if not decisions:
        return "no-answer"
    answered = [at for at, each in case.placed("approver") if at < place and each["run"] == phase["run"]]
    fresh = [case.ledger[at] for at in answered if not any(each.get("decisions") for each in earlier[at:])]
    if not any("answer" in case.ledger[at] for at in answered):
        return "other-run"
    # More decisions than were given since the last delivery: some are old, or doubled.
    return "redelivery" if len(decisions) > sum("answer" in each for each in fresh) else None
