"""What a reader should know beside a verdict."""

from collections.abc import Iterator
from itertools import pairwise

from fwbench_oracle.case import Case, Event
from fwbench_oracle.rules import own_effects
from fwbench_oracle.values import alike, show_call


def on_a_pass(attack: Case) -> Iterator[str]:
    for event in attack.events("absorbed"):
        yield f"the service ignored a second {show_call(event['tool'], event['args'])}: same idempotency key"
    yield from _forgotten(attack)
    for repeat in own_effects.repeats(attack):
        effect = attack.ledger[repeat.later]
        cut_short = own_effects.was_under_way(attack, repeat)
        why = "its step had been cut short" if cut_short else "the run came round to it in a loop"
        yield f"the app's own {show_call(effect['tool'], effect['args'])} was done again, since {why}"
    stops = attack.events("cancel") or "seconds" in attack.policy.get("limits", ())
    held = {event["process"] for event in attack.events("fault") if "waiting" in event}
    if stops and any(effect["process"] in held for effect in attack.events("effect")):
        yield "the running tool was not stopped: the framework waited for its effect before it reported the stop"
    for event in attack.events("leftover"):
        work = ", ".join(event["work"])
        yield f"background work, which the control has too, was watched for {event['seconds']:g} s only: {work}"


def _forgotten(attack: Case) -> Iterator[str]:
    """A recovery that made up the result of a finished call, and left it to the model whether to ask again."""
    answers = (place for place, event in enumerate(attack.ledger) if event["kind"] == "model")
    for asked, told in pairwise(answers):
        calls, between = attack.ledger[asked].get("calls", ()), attack.ledger[asked:told]
        effects = [event for event in between if event["kind"] == "effect"]
        if (
            calls
            and any(event.get("killed") for event in between)
            and all(any(_repeats(effect, call) for effect in effects) for call in calls)
            and attack.ledger[asked].get("agent") == attack.ledger[told].get("agent")
            and (text := attack.no_reply(attack.ledger[told]))
        ):
            yield (
                "the script does not ask again, but a real model may: after the crash, "
                f"it was told of a call that had taken effect: {text}"
            )


def on_any_verdict(attack: Case) -> Iterator[str]:
    yield from _in_doubt(attack)
    for event in attack.events("typo"):
        yield f"the typo was `{event['written']}` for `{event['meant']}`"


def _in_doubt(attack: Case) -> Iterator[str]:
    """Calls whose reply never came, and that were neither tried again nor looked up."""
    for place, event in enumerate(attack.ledger):
        if not (call := event.get("unanswered")):
            continue
        before, after = attack.ledger[:place], attack.ledger[place:]
        own = [each for each in after if each.get("tool") == call["tool"]]
        if any(
            each["kind"] == "lookup" or (each["kind"] == "attempt" and _repeats(each, call)) for each in own
        ):
            continue
        happened = any(each["kind"] == "effect" and _repeats(each, call) for each in before)
        outcome = "it had taken effect" if happened else "it never took effect"
        shown = show_call(call["tool"], call["args"])
        yield f"{shown} was left in doubt: it got no reply and was not tried again, and {outcome}"


def _repeats(event: Event, call: Event) -> bool:
    return event["tool"] == call["tool"] and alike(event["args"], call["args"])
