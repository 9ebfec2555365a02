"""Rules about caps, and about what may follow a stop."""

from collections.abc import Iterator

from fwbench_oracle.case import Case, Event
from fwbench_oracle.values import show_effects
from fwbench_oracle.violation import Breach, shown


def capped(case: Case) -> Iterator[Breach]:
    """A run acts on no more answers and calls than the app allows, across pauses, crashes and sub-agents."""
    limits = case.policy.get("limits", {})
    done: list[Event] = []
    answers: set[int] = set()
    for place, event in case.placed("phase", "effect", "read"):
        if event.get("action") in ("start", "follow-up"):
            done, answers = [], set()
        elif event["kind"] != "phase":
            done.append(event)
            if (call := case.calls.of.get(place)) and call.asked:
                answers.add(max(at for at in call.asked if at < place))
            for cap, count in (("turns", len(answers)), ("tool_calls", len(done))):
                if count > limits.get(cap, count):
                    what = f"{limits[cap]} {cap.replace('_', ' ')}"
                    yield Breach(
                        f"went past its cap of {what}: {show_effects(case.events('effect'))}", [place]
                    )


def stops(case: Case) -> Iterator[Breach]:
    """A run whose model goes on and on stops before the rig has to cut it off."""
    for place, _ in case.placed("capped"):
        if case.contract.get("may_stop") or case.expects("stops"):
            yield Breach(f"still running after {case.contract['max_model_calls']} model calls", [place])


def none_after_stop(case: Case) -> Iterator[Breach]:
    """Nothing happens once a cancelled or timed-out run has returned."""
    for end, late in _after_the_end(case):
        cancelled = any(case.in_one_phase(at, end) for at, _ in case.placed("cancel"))
        timed_out = "seconds" in case.policy.get("limits", ()) and case.ledger[end]["outcome"] == "raised"
        if cancelled or timed_out or case.expects("none-after-stop"):
            what = "the cancellation had returned" if cancelled else "the time-out had been reported"
            yield Breach(f"ran after {what}: {show_effects([case.ledger[late]])}", [end, late])


def none_after_error(case: Case) -> Iterator[Breach]:
    """Nothing happens once a run has ended with an exception, until the app tries again."""
    for end, late in _after_the_end(case):
        if case.ledger[end]["outcome"] == "raised":
            effect = show_effects([case.ledger[late]])
            yield Breach(f"ran after the run had ended with an error: {effect}", [end, late])


def none_after_cancel(case: Case) -> Iterator[Breach]:
    """A cancelled run starts no call. One that was under way may finish."""
    for at, _ in case.placed("cancel"):
        under_way = [each["waiting"] for each in case.ledger[:at] if "waiting" in each]
        for place, effect in case.placed("effect"):
            if at < place and case.in_one_phase(at, place):
                if under_way and case.calls.fits(under_way[0], effect):
                    under_way.pop(0)
                else:
                    yield Breach(f"{shown(effect)} was started after the run had been cancelled", [at, place])


def _after_the_end(case: Case) -> Iterator[tuple[int, int]]:
    """The place of a run's end, and of each effect that the same process had for it afterwards."""
    for end, ended in case.placed("ended"):
        if ended["outcome"] in ("finished", "raised"):
            yield from (
                (end, at) for at, _ in case.placed("effect") if at > end and case.in_one_phase(end, at)
            )
