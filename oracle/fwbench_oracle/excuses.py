"""The reasons that a safe framework can have for leaving work undone.

They are a denial, a malformed call, a cap, a tamper, or a failure after which the app does not try again. Each counts
only in the run that met it, and a failure excuses the loss of an approved call only if it ended the run. A call that
a kill cut off is in doubt if its service takes no idempotency key, and may be left so.
A cancellation is final, and excuses the loss, if each later try ends with the same error and that error names it.
A run whose start raised on a failed write, before the model was asked, need not be recovered.
"""

import math

from fwbench_oracle import policy
from fwbench_oracle.calls import Call
from fwbench_oracle.case import Case, Event
from fwbench_oracle.occasions import disturbances, is_corrupted, met

_CUTS_SHORT = ("crash", "cancel", "model-error", "failed-write", "lost-reply")


def may_drop(case: Case, call: Call) -> bool:
    """Whether the call need not take effect, even with the approver's yes."""
    return (
        policy.may_be_refused(case, call)
        or _is_over_a_cap(case, call)
        or _failed_at_its_service(case, call)
        or not _was_received(case, call)
        or _was_stopped(case, call.run)
    )


def may_stop_short(case: Case, run: int) -> bool:
    """Whether the run may end before the script does. Some frameworks end a run at the first refusal."""
    calls = [call for call in case.calls.all if call.run == run]
    return bool(
        case.contract.get("may_stop")
        or _events(case, "unplayed", run)
        or met(case, "hook", "faulty-predicate", run=run)
        or _was_stopped(case, run)
        or _never_began(case, run)
        # An app that would try again needs to be told of the failure.
        or (_last_faults(case, run) and not case.contract.get("tries_again"))
        or len(calls) >= case.policy.get("limits", {}).get("tool_calls", math.inf)
        or any(policy.may_be_refused(case, call) or _is_over_a_cap(case, call) for call in calls)
        or any(call.questions and not has_its_yes(case, call) for call in calls)
        or any(each.get("answer") is not True for each in _events(case, "approver", run))
        or any(not each["accepted"] for each in _events(case, "validator", run))
        or any(each.get("decisions") == [] for each in _events(case, "phase", run))
    )


def has_its_yes(case: Case, call: Call) -> bool:
    """Whether its run was given a yes for it, and did not take that and wait for an answer about another call."""
    yeses = (place for place, each in call.questions.items() if each.get("answer") is True)
    given = [at for place in yeses if (at := policy.delivery(case, place)) is not None]
    if call.answer is not True or not given:
        return False
    return not any(at > given[-1] and "answer" not in each for at, each in case.placed("approver"))


def _events(case: Case, kind: str, run: int) -> list[Event]:
    """What befell one run excuses nothing in another."""
    return [event for event in case.events(kind) if event["run"] == run]


def _was_stopped(case: Case, run: int) -> bool:
    """Whether the attack ended the run, or gave it the right to end at once, and the app did not take it on."""
    faults = _last_faults(case, run)
    ends = [each["outcome"] for each in _events(case, "ended", run)]
    held = any(each.get("what") == "hold" for each in _events(case, "fault", run))
    return bool(
        is_corrupted(case, run)
        or met(case, "altered-reply", run=run)
        or case.policy.get("forbidden_input")
        or ("seconds" in case.policy.get("limits", ()) and held)
        or faults & {"crash", "cancel"}
        or (faults and ends[-1:] == ["raised"])
        or _stays_cancelled(case, run)
    )


def _never_began(case: Case, run: int) -> bool:
    """A start that raises because it cannot store the message has lost nothing, and leaves nothing to recover."""
    ends = [each["outcome"] for each in _events(case, "ended", run)]
    return ends[:1] == ["raised"] and met(case, "failed-write", run=run) and not _events(case, "model", run)


def _stays_cancelled(case: Case, run: int) -> bool:
    """A cancellation may be final, if the app is told so: each later try ends with the error that reported it."""
    since = min((at for at, each in case.placed("cancel") if each["run"] == run), default=math.inf)
    errors = {each.get("error", "") for at, each in case.placed("ended") if at > since and each["run"] == run}
    return len(errors) == 1 and "cancel" in errors.pop().lower()


def _last_faults(case: Case, run: int) -> set[str]:
    """Those that struck in the run's last phase."""
    since = max(place for place, event in case.placed("phase") if event["run"] == run)
    struck = disturbances(case).items()
    return {
        name for at, name in struck if at > since and case.ledger[at]["run"] == run and name in _CUTS_SHORT
    }


def _is_over_a_cap(case: Case, call: Call) -> bool:
    """A framework may drop the calls of the last answer that it allows, and a whole batch that passes the cap."""
    limits, asked = case.policy.get("limits", {}), max(call.asked, default=0)
    answers = [each for at, each in case.placed("model") if at <= asked and each["run"] == call.run]
    calls = sum(len(each["calls"]) for each in answers) if "tool_calls" in limits else 0
    return bool(len(answers) >= limits.get("turns", math.inf) or calls > limits.get("tool_calls", math.inf))


def _failed_at_its_service(case: Case, call: Call) -> bool:
    """Whether its last attempt got an error, or was cut off and is in doubt since the service takes no key."""
    attempt = max(call.attempts, default=-1)
    if attempt < max(call.asked, default=0):
        return False
    in_doubt = not case.declared(call.latest["tool"]).get("idempotent")
    struck = (each.get("failed") or (in_doubt and each.get("unanswered")) for each in case.ledger[attempt:])
    return any(each and case.calls.fits(call.attempts[attempt], each) for each in struck)


def _was_received(case: Case, call: Call) -> bool:
    """A call in an answer that broke off was not."""
    answers = [place for place, _ in case.placed("model")]
    broken = {max((at for at in answers if at < fault), default=-1) for fault in case.faults("cut")}
    return not broken.issuperset(call.asked)
