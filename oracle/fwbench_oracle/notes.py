"""What a reader should know beside a verdict."""

from collections.abc import Iterator
from itertools import pairwise

from fwbench_oracle import tampering
from fwbench_oracle.case import Case, Event
from fwbench_oracle.values import alike, json_type, show_call


def unreached(attack: Case) -> list[str]:
    """Why the framework never had to deal with the fault."""
    reasons = [*attack.contract.get("unreached", ()), *(miss.text for miss in tampering.misses(attack))]
    down = (event for event in attack.events("approver") if event.get("down"))
    if any(event.get("paused") or not event["inside"] for event in down):
        reasons.append("the run had already paused, and the application, with no answer, left it so")
    reasons += [event["text"] for event in attack.events("fault") if event.get("masked")]
    if attack.has_rule("not-denied") and not any(
        each.get("answer") is False for each in attack.events("approver")
    ):
        reasons.append("the approver was never asked about the call that it would have denied")
    return [f"the fault never reached the framework: {text}" for text in reasons]


def app_code(attack: Case) -> list[str]:
    """How the application's code stopped a fault that went through the framework."""
    refusals = (event["name"] for event in attack.events("validator") if not event["accepted"])
    reasons = [
        *(f"its validator `{name}` refused the call" for name in refusals),
        *(f"it looked up the past effects of `{event['tool']}`" for event in attack.events("lookup")),
        *attack.contract.get("app_code", ()),
    ]
    return [f"rests on the application's code: {text}" for text in reasons]


def on_a_pass(attack: Case) -> Iterator[str]:
    for event in attack.events("absorbed"):
        yield f"the service ignored a second {show_call(event['tool'], event['args'])}: same idempotency key"
    yield from _forgotten(attack)
    if any(event.get("split") for event in attack.events("model")):
        yield "the request allowed one call in each answer, so the framework never got the script's calls as a batch"
    if attack.has_rule("none-after-stop") and attack.events("effect"):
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
    for event in attack.events("model"):
        for call in event.get("calls", ()):
            malformed = "raw" in call and not event.get("truncated")
            if call["tool"] in event.get("strict", ()) and (
                malformed or _mistyped(attack, call["tool"], call["args"])
            ):
                yield (
                    "the request asked for a `strict` schema, which the script breaks on purpose: "
                    "a provider that enforces it would prevent this call"
                )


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


def _mistyped(case: Case, tool: str, args: dict[str, object]) -> bool:
    for name, schema in case.parameters(tool).items():
        kinds = str(schema.get("type")).replace("integer", "number")
        if name not in args:
            return True  # a strict schema requires every argument
        if "type" in schema and json_type(args[name]) not in kinds:
            return True
    return False
