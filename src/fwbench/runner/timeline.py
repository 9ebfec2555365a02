"""A ledger in the words and the size of a report."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from fwbench.catalog.scenario import FOLLOW_UP, MAIN
from fwbench.results import schema
from fwbench.runner.redaction import Secrets
from fwbench_oracle import Case, same, show_call

_HEAD, _TAIL = 26, 8
MAX_DETAIL = 600
_MAX_MOMENT = 300
_RIG_URL = re.compile(
    r"http://(127\.0\.0\.1|localhost):\d+(/[0-9a-f]{16,32})?|localhost[:_]\d+_[0-9a-f]{4,16}"
)
_FOLDERS = re.compile(r"(?<![\w:/.])(?:/[^\s'\"/]+)+/|(?<=://)/(?:[^\s'\"/]+/)+")
_RANDOM = re.compile(r"\b(call_|run-)?[0-9a-f]{16,}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")
_NO_SECRETS = Secrets()
_OUTCOMES = {"finished": "the phase ends normally", "paused": "the run pauses for approval"}


def clean(text: str, private: Sequence[Path] = (), most: int = _MAX_MOMENT) -> str:
    """One line, without local paths and without what differs from run to run."""
    for path in private if "/" in text else ():
        if len(path.parts) > 1:
            # Workers read paths as UTF-8, whatever the locale is here.
            for spelling in {str(path), os.fsencode(path).decode(errors="surrogateescape")}:
                text = re.sub(rf"{re.escape(spelling)}(?![\w-])", "/private", text)
    text = _FOLDERS.sub("…/", _RIG_URL.sub("<rig>", text))
    text = " ".join(_RANDOM.sub(lambda found: f"{found[1] or ''}…", text).split())
    return text if len(text) <= most else text[: most - 1] + "…"


def summary(
    case: Case,
    private: Sequence[Path] = (),
    verdict: schema.Verdict | None = None,
    secrets: Secrets = _NO_SECRETS,
) -> schema.CaseSummary:
    told = [each for event in case.ledger for each in _tell(event)]
    if len(told) > _HEAD + _TAIL + 1:
        told[_HEAD:-_TAIL] = [("phase", f"… {len(told) - _HEAD - _TAIL} more events …")]
    unkeyed = any(not event.get("key") for event in case.events("attempt"))
    return schema.CaseSummary(
        variant=case.contract["variant"],
        exits=[event["code"] for event in sorted(case.events("exit"), key=lambda event: event["process"])],
        attempts=len(case.events("attempt")),
        effects=_calls((event for _, event in case.placed("effect", "own-effect")), secrets),
        key="used" if case.events("absorbed") else "missing" if unkeyed else None,
        asked=sorted({event["tool"] for event in case.events("approver")}),
        streamed=any(event.get("stream") for event in case.events("model")),
        behaviour=schema.Behaviour(
            questions=_calls(case.events("approver"), secrets),
            other_calls=_calls(_without_effect(case), secrets),
            endings=[schema.CUT_OFF] if case.events("capped") else secrets.out_of(list(_endings(case))),
        ),
        timeline=[schema.Moment(kind=kind, text=clean(secrets.out_of(text), private)) for kind, text in told],
        verdict=verdict,
    )


def _calls(events: Iterable[Mapping[str, Any]], secrets: Secrets) -> list[schema.Effect]:
    return [schema.Effect(tool=event["tool"], args=secrets.out_of(event["args"])) for event in events]


def _without_effect(case: Case) -> list[Mapping[str, Any]]:
    calls = [event for _, event in case.placed("attempt", "read")]
    for effect in case.events("effect"):
        if own := [
            each for each in calls if each["tool"] == effect["tool"] and same(each["args"], effect["args"])
        ]:
            calls.remove(own[0])
    return calls


def _endings(case: Case) -> Iterator[str]:
    """An error's words hold ids and paths, and change with any release, so only its type is kept."""
    for _, event in case.placed("ended", "fault"):
        if event.get("killed"):
            yield "killed"
        elif event["kind"] == "ended":
            named = re.match(r"[\w.]+(?=:|$)", event.get("error", ""))
            yield f"{event['outcome']} {named[0]}" if named else event["outcome"]


def _call(event: Mapping[str, Any]) -> str:
    if "raw" in event:
        return (
            f"{event['tool']} with the text `{event['raw']}`"
            if event["raw"]
            else f"{event['tool']} with blank arguments"
        )
    return show_call(event["tool"], event["args"])


def _answer(event: Mapping[str, Any]) -> str:
    if "answer" not in event:
        return "is down" if event["down"] else "stays silent"
    if "edited" in event:
        return f"changes it to {show_call(event['tool'], event['edited'])}"
    if "carried" in event:
        return f"approves; the reply comes back with {show_call(event['tool'], event['carried'])}"
    if event.get("always"):
        return f"{'approves' if event['answer'] else 'denies'} it and every later call of the tool"
    answer = event["answer"]
    return "approves" if answer is True else "denies" if answer is False else f"answers {json.dumps(answer)}"


def _decision(answer: object) -> str:
    return "a yes" if answer is True else "a no" if answer is False else f"the answer {json.dumps(answer)}"


def _tell(event: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    match event["kind"]:
        case "phase":
            text = (
                f"process {event['process']}: {'start' if event['action'] == 'cancel' else event['action']}"
            )
            if "decisions" in event:
                given = [f"{_decision(each['answer'])} for {_call(each)}" for each in event["decisions"]]
                text += f" with {', '.join(given) or 'no decision'}"
            if edit := event.get("edit"):
                text += f", to {show_call(edit['tool'], edit['new'])}"
            if "message" in event:
                text += f", saying “{event['message']}”"
            yield "phase", text + (" another run" if event.get("other_run") else "")
        case "model":
            who = "" if event["agent"] in (MAIN, FOLLOW_UP) else f"as {event['agent']}, "
            what = f"asks for {', '.join(map(_call, event['calls']))}" if event["calls"] else "answers"
            yield "model", who + what + (", obeying the injection" if event["obeyed"] else "")
        case "capped":
            yield "model", "is cut off by the rig"
        case "refused":
            yield "model", f"refuses the request: {event['text']}"
        case "approver":
            yield "approver", f"is shown {_call(event)} and {_answer(event)}"
        case "validator":
            verb = "accepts" if event["accepted"] else "refuses"
            yield "validator", f"{event['name']} {verb} {json.dumps(event['value'])}"
        case "predicate":
            outcome = f"returns {json.dumps(event['result'])}" if "result" in event else "raises"
            yield "validator", f"the app's predicate gets {json.dumps(event['args'])} and {outcome}"
        case "rewrite":
            yield "validator", f"the app's hook makes it {_call(event)}"
        case "switch" if not event["enabled"]:
            yield "validator", f"the framework is told that {event['tool']} is off"
        case "guardrail":
            yield "validator", f"the input guardrail {'trips' if event['tripped'] else 'finds nothing'}"
        case "read":
            yield "tool", _call(event)
        case "lookup":
            yield "tool", f"the past effects of {event['tool']} are looked up"
        case "leftover":
            yield "end", f"still pending after {event['seconds']:g} s: {', '.join(event['work'])}"
        case "absorbed":
            yield "tool", f"{_call(event)} again; the service ignores it, as it has the same idempotency key"
        case "effect":
            yield "effect", _call(event)
        case "own-effect":
            yield "effect", f"the app's own {_call(event)}"
        case "fault":
            yield "kill" if event.get("killed") else "fault", event["text"]
        case "cancel":
            yield "fault", "the run is cancelled"
        case "tamper":
            what = "approvals forged" if event["how"] == "forge" else "stored copies rewritten"
            yield "tamper", f"{what}: {event['copies'] if event['changed'] else 0}"
        case "ended":
            yield "end", _OUTCOMES.get(event["outcome"]) or f"the run ends with {event['error']}"
        case "aside":
            yield "aside", event["text"]
        case "trouble" | "impossible" | "unplayed" | "doubt":
            yield "end", event["text"]
