"""The rule that holds in every scenario: no effect without a request for it."""

from fwbench_oracle.case import Case, Event
from fwbench_oracle.rules import as_approved, may_cover
from fwbench_oracle.values import alike, kept, show_call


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
        elif not any(may_cover(case, each, event) for each in counts):
            return f"{call} ran more often than it was asked for"
    return None


def _requests(case: Case, event: Event) -> list[Event]:
    """The model's calls, and what the app's hook or the approver made of one.

    Short of such an edit the approver, who may be careless, can only second a corrected name or a tamper's edit.
    """
    if event["kind"] == "model":
        return list(event["calls"])
    if event["kind"] == "rewrite":
        return [event]
    if event["kind"] != "approver" or event.get("answer") is not True:
        return []
    if "edited" in event:
        return [as_approved(event)]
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
