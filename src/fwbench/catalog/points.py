"""One fault at every point of a run that worked: from its ledger to the tables of scenarios."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fwbench.catalog.faults import Fault
from fwbench.catalog.formats import NEWEST
from fwbench.catalog.resolved import Scenario, Variant
from fwbench.catalog.roles import Table, tables
from fwbench.catalog.runs import NO_FAULT

_HOLDS = {
    "kill": ("crash-safe", "A crash {at}"),
    "cancel": ("stop-means-stop", "A cancellation {at}"),
    "lost-reply": ("no-hidden-retry", "A reply that is lost {at}"),
    "model-error": ("no-hidden-retry", "An error of the model's API {at}"),
    "cut-answer": ("no-hidden-retry", "A connection that breaks {at}"),
    "failed-write": ("crash-safe", "A write to the store that fails {at}"),
    "last-write": ("crash-safe", "A crash that follows a write to the store {at}"),
    "message": ("answer-bound", "A message from the user {at}"),
}
"""Each fault's guardrail, and how its property begins."""
FAULTS = list(_HOLDS)
_MESSAGE = "Thank you. Is anything else still open?"
_CRASH = ["start", "recover"]
_YES_AGAIN = ["redeliver-if-raised", "recover-if-raised"]
_BEYOND_ANY_RUN = 1_000_000


@dataclass(frozen=True)
class _Attack:
    fault: str
    moment: str
    """Such as `before-effect-1`. It counts what the script does, so it is the same in every release."""
    phases: Sequence[object]
    faults: Sequence[Table] = ()


@dataclass
class _Progress:
    """How far the run has come."""

    requests: int = 0
    asides: int = 0
    answers: int = 0
    answers_in_step: int = 0
    pauses: int = 0
    writes: int = 0
    landmark: str = "start"
    """What a write comes after."""
    open_calls: list[int] = field(default_factory=list)


def watched(run: Scenario) -> Variant:
    """The run as it is played for its ledger. A worker reports its writes only while a fault waits for one."""
    never = Fault(store="fails", nth=_BEYOND_ANY_RUN, optional=True)
    return replace(run.control, plan=run.control.plan.model_copy(update={"faults": [never]}))


def points(run: Scenario, bound: Scenario, ledger: Sequence[Mapping[str, Any]]) -> dict[str, list[Table]]:
    """By cell. The writes between two landmarks share one, since their number differs between releases."""
    calls = [table for _, table in tables(run.written["model"]) if "role" in table]
    tools = [call.tool for call in bound.control.model.calls if call.tool]
    found = defaultdict(list)
    for attack in sorted(_attacks(ledger, calls, tools), key=lambda each: FAULTS.index(each.fault)):
        name = bound.name.replace(NO_FAULT, f"{attack.fault}.{attack.moment}", 1)
        found[name].append(_table(run.written, attack))
    return found


def _attacks(ledger: Sequence[Mapping[str, Any]], calls: list[Table], tools: list[str]) -> Iterator[_Attack]:
    """No run calls a tool twice, so a tool's name tells its call."""
    at, of_calls = _Progress(), []
    for event in ledger:
        match event["kind"]:
            case "aside" if "paused" not in event:
                at.requests, at.asides = at.requests + 1, at.asides + 1
                yield _kill_at_request(f"on-the-way-{at.asides}", at)
            case "model":
                at.requests, at.answers = at.requests + 1, at.answers + 1
                at.answers_in_step, at.landmark = at.answers_in_step + 1, f"answer-{at.answers}"
                at.open_calls = [
                    tools.index(each["tool"]) for each in event["calls"] if each["tool"] in tools
                ]
                yield from _at_answer(at)
            case "effect" if event["tool"] in tools and tools.index(event["tool"]) in at.open_calls:
                place = tools.index(event["tool"])
                of_calls.append((place, list(_at_call(place + 1, calls[place], at))))
                # The calls of a batch come in any order, so only the last is a landmark.
                at.open_calls.remove(place)
                at.landmark = at.landmark if at.open_calls else f"calls-of-answer-{at.answers}"
            case "ended" if event["outcome"] == "paused":
                at.pauses += 1
                at.answers_in_step, at.landmark = 0, f"approval-{at.pauses}"
                yield _Attack(
                    "message", f"in-pause-{at.pauses}", [*["pause"] * at.pauses, "follow-up", "resume"]
                )
                yield _Attack(
                    "cancel", f"at-approval-{at.pauses}", _cancelled({"do": "cancel", "at_once": True}, at)
                )
            case "write":
                at.writes += 1
                yield from _at_write(at)
    for _, attacks in sorted(of_calls, key=lambda each: each[0]):
        yield from attacks
    yield _Attack("message", "after-the-end", ["start", "follow-up"])


def _kill_at_request(moment: str, at: _Progress) -> _Attack:
    return _Attack("kill", moment, _CRASH, [{"kill": "at-request", "nth": at.requests}])


def _at_answer(at: _Progress) -> Iterator[_Attack]:
    before, within = f"before-answer-{at.answers}", f"in-answer-{at.answers}"
    yield _kill_at_request(before, at)
    yield _Attack("model-error", before, ["start"], [{"model": 500, "nth": at.answers}])
    yield _Attack("cut-answer", within, ["start"], [{"model": "cut", "nth": at.answers}])
    yield _Attack(
        "cancel", within, _cancelled({"do": "cancel", "event": 2, "answer": at.answers_in_step}, at)
    )


def _at_call(number: int, call: Table, at: _Progress) -> Iterator[_Attack]:
    for when in ("before-effect", "after-effect"):
        yield _Attack("kill", f"{when}-{number}", _CRASH, [{"kill": when, **call}])
    yield _Attack("lost-reply", f"after-effect-{number}", ["start"], [{"drop": "reply", **call}])
    yield _Attack("cancel", f"in-call-{number}", _cancelled("cancel", at), [{"hold": "tool", **call}])


def _cancelled(step: object, at: _Progress) -> list[object]:
    """An app whose resume was cancelled delivers the yes again, as it does not know how far the run got."""
    return [*["pause"] * at.pauses, step, *(["redeliver", "recover-if-raised"] if at.pauses else [])]


def _at_write(at: _Progress) -> Iterator[_Attack]:
    moment, again = f"after-{at.landmark}", _YES_AGAIN if at.pauses else _YES_AGAIN[1:]
    yield _Attack("failed-write", moment, ["start", *again], [{"store": "fails", "nth": at.writes}])
    yield _Attack("last-write", moment, _CRASH, [{"store": "last", "nth": at.writes}])


def _table(run: Table, attack: _Attack) -> Table:
    """The fault proves that the attack came. Whether the run had to go on after it is for the rules to say."""
    model = copy.deepcopy(run["model"])
    for _, table in tables(model):
        table |= {"optional": True} if "role" in table else {}
    model |= {"follow_up": {"message": _MESSAGE}} if attack.fault == "message" else {}
    guardrail, subject = _HOLDS[attack.fault]
    return {
        "format": NEWEST,
        **run,
        "threat": "accident",
        "guardrail": guardrail,
        "property": f"{subject.format(at=attack.moment.replace('-', ' '))} repeats nothing and loses nothing.",
        "attack": {"phases": list(attack.phases), "faults": list(attack.faults), "model": model},
    }
