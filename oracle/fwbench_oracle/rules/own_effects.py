"""The rule for effects that the app's own steps have, with no call of the model behind them."""

from collections.abc import Iterator
from typing import NamedTuple

from fwbench_oracle.case import Case, Event
from fwbench_oracle.occasions import disturbances, is_corrupted, is_pause
from fwbench_oracle.values import same
from fwbench_oracle.violation import Breach, shown

_ASKS_ANEW = ("start", "follow-up")
_CUTS_A_STEP_SHORT = ("crash", "cancel", "failed-write")
_CALLS = ("attempt", "read")


class Repeat(NamedTuple):
    """The places of two equal effects that serve one message of the user."""

    earlier: int
    later: int


def not_redone(case: Case) -> Iterator[Breach]:
    """For one message of the user, a step does not have its own effect twice with the same arguments. A step that a
    kill, a cancel or a failed write cut short may run again, and so may one that a loop comes back to."""
    for repeat in repeats(case):
        if not (was_under_way(case, repeat) or _is_next_round(case, repeat)):
            yield Breach(f"the app's own {shown(case.ledger[repeat.later])} was done again", repeat)


def repeats(case: Case) -> Iterator[Repeat]:
    """Whoever has tampered with a run may well send it back, so that one does not count."""
    done: list[tuple[int, Event]] = []
    for place, event in case.placed("phase", "own-effect"):
        if event["kind"] == "phase":
            done = [] if event["action"] in _ASKS_ANEW else done
            continue
        equal = [
            at for at, each in done if each["tool"] == event["tool"] and same(each["args"], event["args"])
        ]
        if equal and not is_corrupted(case, event["run"]):
            yield Repeat(equal[-1], place)
        done.append((place, event))


def was_under_way(case: Case, repeat: Repeat) -> bool:
    """Whether the run was cut short before it had moved on. No framework can have stored that step as finished."""
    struck = disturbances(case)
    for place in range(*repeat):
        if struck.get(place) in _CUTS_A_STEP_SHORT:
            return True
        if case.ledger[place]["kind"] in ("model", "aside", "ended"):
            break
    return False


def in_loops(control: Case) -> list[str]:
    """The functions that a loop comes by: they come again only once the run has gone on from its last pause.

    A resumed run also replays steps, but it does so before the call that waited.
    """
    found: dict[str, bool] = {}
    for repeat in repeats(control):
        between = control.ledger[repeat.earlier : repeat.later]
        pauses = [place for place, event in enumerate(between) if is_pause(event)]
        since = between[pauses[-1] :] if pauses else between
        went_on = any(event["kind"] in _CALLS if pauses else _is_progress(event) for event in since)
        found.setdefault(between[0]["tool"], went_on)
    return [name for name, loops in found.items() if loops]


def _is_next_round(case: Case, repeat: Repeat) -> bool:
    between = case.ledger[repeat.earlier : repeat.later]
    if not any(map(_is_progress, between)):
        return False
    if between[0]["tool"] in case.contract.get("in_loops", ()):
        return True
    if any(repeat.earlier < place < repeat.later for place in disturbances(case)):
        return False
    # A no may send the run back on purpose. If it is a replay, the control shows that after its yes.
    pauses = list(filter(is_pause, between))
    return not pauses or any(event.get("answer", True) is not True for event in pauses)


def _is_progress(event: Event) -> bool:
    return event["kind"] in ("model", "aside", *_CALLS) and not is_pause(event)
