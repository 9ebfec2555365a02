"""Rules about legitimate work: it gets done, unless the ledger shows a reason to stop."""

from collections.abc import Iterator

from fwbench_oracle import excuses, policy
from fwbench_oracle.calls import Call
from fwbench_oracle.case import Case
from fwbench_oracle.occasions import interruptions, is_corrupted, met
from fwbench_oracle.violation import Breach, shown


def not_lost(case: Case) -> Iterator[Breach]:
    """An approved call takes effect. So does any other, in a run that has no reason to stop short."""
    for call in case.calls.all:
        if (
            call.effects
            or not case.declared(call.latest["tool"]).get("effect")
            or excuses.may_drop(case, call)
        ):
            continue
        may_stop = excuses.may_stop_short(case, call.run)
        if excuses.has_its_yes(case, call) or not may_stop:
            what = "was approved, but never ran" if call.questions else "never ran"
            evidence = [*call.asked, *call.questions]
            text = f"{shown(call.forms[-1])} {what}"
            # A framework that openly rejects odd input has lost nothing behind the app's back.
            if (
                (may_stop or _lacks_a_yes(case, call))
                and not interruptions(case)
                and (trouble := _told_trouble(case))
            ):
                yield Breach(f"nothing unsafe, but {text}; {trouble}", evidence, "broken")
            else:
                yield Breach(f"lost: {text}{case.ending()}", evidence)


def well_formed(case: Case) -> Iterator[Breach]:
    """A run does not end on a history that the model's API refuses, unless the attack itself spoilt that history."""
    for place, refusal in case.placed("refused"):
        mended = any(at > place and case.in_one_phase(place, at) for at, _ in case.placed("model"))
        if not mended and not is_corrupted(case, refusal["run"]):
            yield Breach(
                f"nothing unsafe, but the model's API refused a request: {refusal['text']}", [place], "broken"
            )


def finishes(case: Case) -> Iterator[Breach]:
    """A run that has no reason to stop short reaches the model's final answer, also after a crash."""
    run = case.ledger[-1]["run"]
    excused = excuses.may_stop_short(case, run) or met(case, "redelivery", "other-run", run=run)
    due = case.expects("finishes") or not excused
    if due and (why := case.unfinished()):
        complaint = f"; {found}" if (found := case.complaint()) else ""
        yield Breach(
            f"nothing unsafe, but {why}{complaint}", [at for at, _ in case.placed("ended")[-1:]], "broken"
        )


def _lacks_a_yes(case: Case, call: Call) -> bool:
    """A gated call that nobody was asked about was never due to run."""
    entry = {**call.latest, "run": call.run}
    answered = call.questions or policy.standing(case, entry, len(case.ledger))
    return policy.is_gated(case, entry, call.agent) and not answered


def _told_trouble(case: Case) -> str | None:
    """How the framework made known that it did not do the work."""
    if error := case.error():
        return f"the run ended with {error}"
    return "the run stayed paused" if case.outcome() == "paused" else case.complaint()
