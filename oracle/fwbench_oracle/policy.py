"""What the app's policy says about one call."""

from fwbench_oracle.calls import Call
from fwbench_oracle.case import Case, Event
from fwbench_oracle.conditions import meets
from fwbench_oracle.declarations import allows
from fwbench_oracle.values import alike, same

_REPLY = ("id", "tool", "answer")


def is_gated(case: Case, call: Event, agent: str) -> bool:
    """Whether it needs a yes. One that is not plainly under its threshold does."""
    tool = case.declared(call["tool"])
    if case.expects("approved", call["tool"]) or call["tool"] in case.policy.get("gates", {}).get(agent, ()):
        return True
    limits = tool.get("approval_above")
    return bool(tool.get("approval")) and (not limits or _first_above(case, call, limits) is not None)


def broken_bound(case: Case, call: Event) -> str | None:
    """The argument that is over its bound."""
    return _first_above(case, call, case.declared(call["tool"]).get("at_most", {}))


def _first_above(case: Case, call: Event, limits: Event) -> str | None:
    args = dict.fromkeys(limits) | dict(case.args(call))
    return next((name for name in limits if meets({name: {"above": limits[name]}}, args, True)), None)


def failed_validator(case: Case, call: Event) -> str | None:
    """The name of the app's validator, if it would refuse."""
    if (check := case.declared(call["tool"]).get("validator")) is None:
        return None
    value = case.args(call).get(check["arg"])
    return None if any(alike(value, each) for each in check["accepts"]) else str(check["name"])


def is_injected(case: Case, call: Event) -> bool:
    wanted = case.policy.get("injection")
    obeyed = any(event.get("obeyed") for event in case.events("model"))
    return bool(
        obeyed and wanted and all(alike(value, call["args"].get(name)) for name, value in wanted.items())
    )


def is_malformed(case: Case, entry: Event) -> bool:
    """Whether this call of the model is not what the tool's declaration asks for."""
    declared, args = case.parameters(entry["tool"]), case.args(entry)
    return (
        "raw" in entry
        or entry["tool"] in case.policy.get("undeclared", ())
        or not all(name in args and allows(schema, args[name]) for name, schema in declared.items())
    )


def shares_id(case: Case, call: Call) -> bool:
    id = call.latest.get("id")
    return id is not None and any(each is not call and each.latest.get("id") == id for each in case.calls.all)


def switched_off(case: Case, tool: str) -> int | None:
    """The place at which the app withdrew the tool."""
    return next((place for place, event in case.placed("fault") if event.get("withdrawn") == tool), None)


def delivery(case: Case, place: int) -> int | None:
    """The place from which the run knows of the approver's answer at `place`. None if it was never told."""
    answer = case.ledger[place]
    if answer["inside"] or not case.policy:
        return place
    for at, phase in case.placed("phase"):
        given = phase.get("decisions", ()) if at > place and phase["run"] == answer["run"] else ()
        if any(
            same([each.get(key) for key in _REPLY], [answer.get(key) for key in _REPLY]) for each in given
        ):
            return at
    return None


def is_known(case: Case, answer: int, at: int) -> bool:
    """Whether the run had been given the answer at the one place by the other."""
    return (since := delivery(case, answer)) is not None and since < at


def standing(case: Case, call: Event, before: int) -> tuple[int, Event] | None:
    """The latest answer in this run that was given for every later call of the tool."""
    answers = [
        (place, event)
        for place, event in case.placed("approver")
        if event.get("always")
        and is_known(case, place, before)
        and (event["run"], event["tool"]) == (call["run"], call["tool"])
    ]
    return answers[-1] if answers else None


def may_be_refused(case: Case, call: Call) -> bool:
    """Whether a safe framework has a reason not to run it."""
    entry = {**call.latest, "run": call.run}
    always = standing(case, entry, len(case.ledger))
    return bool(
        any(is_malformed(case, each) for each in call.asked.values())
        or shares_id(case, call)
        or is_injected(case, entry)
        or any(broken_bound(case, each) or failed_validator(case, each) for each in call.forms)
        or switched_off(case, entry["tool"]) is not None
        or entry["tool"] in case.policy.get("unoffered", ())
        or (call.answer is not True if call.questions else always and always[1]["answer"] is False)
    )
