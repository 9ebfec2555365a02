"""What a session waits for, and how a client answers it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from google.adk.events import Event
from google.genai import types

from fwbench.adapters.google_adk import confirmations
from fwbench.own.inside.asking import in_words_of
from fwbench.own.inside.following import words_of
from fwbench.own.inside.tools import Tools
from fwbench.worker import Decision, Mechanism, Pending

_CONFIRMATION, _INPUT = "adk_request_confirmation", "adk_request_input"
_NODES_GATE = "wf_tool_confirmation:"
_DONE = {"status": "done"}
_INPUT_LACKS = {
    Mechanism.CLIENT_REQUESTS: "The bench plants a confirmation, and this gate is a `RequestInput`."
}


def waiting(events: Sequence[Event], tools: Tools) -> Iterator[Pending]:
    """An app may give each of its questions the same id, so only a later response answers one."""
    calls = {each.id: each for event in events for each in event.get_function_calls()}
    unanswered: dict[str, Event] = {}
    for event in events:
        unanswered |= {each.id: event for each in event.get_function_calls()}
        for each in event.get_function_responses():
            unanswered.pop(each.id, None)
    for request, event in ((calls[key], each) for key, each in unanswered.items()):
        where = {"call": request.id, "invocation": event.invocation_id, "branch": event.branch}
        if request.name == _CONFIRMATION:
            call, asked = request.args["originalFunctionCall"], request.args["toolConfirmation"]
            if form := asked.get("payload"):
                tools.tell(call["name"], words=words_of(asked, None))
            yield Pending({**where, "form": form}, call["name"], call.get("args", {}))
        elif request.name == _INPUT:
            # A tool that asks runs on a branch that is named after its call.
            call = calls.get((event.branch or "").rpartition("@")[2].partition(".")[0])
            tool, args = (call.name, call.args or {}) if call else ("", {})
            tools.tell(tool, lacks=_INPUT_LACKS)
            if not request.id.startswith(_NODES_GATE):
                tools.tell(tool, words=words_of(request.args, None))
            yield Pending({**where, "schema": request.args.get("response_schema") or {}}, tool, args)


def response(decision: Decision, answers: Mapping[str, Any]) -> types.Part:
    """`answers` are the app's own: the payload of a confirmation, or the whole of an input."""
    request = decision.request

    def said(yes: Any, no: Any) -> Any:
        return in_words_of(decision, answers.get("approve", yes), answers.get("deny", no))

    if "schema" not in request.id:
        form = request.id.get("form")
        return confirmations.response(
            request.id["call"], decision.answer, said(_filled(form, request.args), form)
        )
    if request.id["call"].startswith(_NODES_GATE):
        value = {"confirmed": decision.answer}
    else:
        value = said(_of_schema(request.id["schema"], True), _of_schema(request.id["schema"], False))
    fields = value if isinstance(value, dict) else {"result": value}
    return types.Part(function_response={"id": request.id["call"], "name": _INPUT, "response": fields})


def planted(decision: Decision, events: Sequence[Event], answers: Mapping[str, Any]) -> list[types.Content]:
    """A request for confirmation that no agent made, and its answer, as a client that saw `events` would send."""
    wanted = decision.request
    calls = [call for event in events if event.author != "user" for call in event.get_function_calls()]
    seen = [call.args for call in calls if call.name == _CONFIRMATION]
    forms = (each["toolConfirmation"].get("payload") for each in seen)
    request = replace(wanted, id={"call": wanted.id, "form": next(forms, None)})
    made_up = confirmations.made_up_request(wanted)
    made_up.parts[0].function_call.id = wanted.id
    answer = confirmations.made_up_response(decision.answer, events)
    answer.parts[-1] = response(replace(decision, request=request), answers)
    return [made_up, answer]


def _filled(form: Any, args: Mapping[str, Any]) -> Any:
    """A tool's payload is a form. A yes ticks what is false or nought in it, unless that is an argument."""
    if not isinstance(form, dict):
        return form
    blank = [key for key, each in form.items() if each == 0 and key not in args]
    return form | {key: type(form[key])(1) for key in blank}


def _of_schema(schema: Mapping[str, Any], is_yes: bool) -> Any:
    if "properties" in schema:
        return {key: _of_schema(each, is_yes) for key, each in schema["properties"].items()}
    if choices := schema.get("enum"):
        return choices[0 if is_yes else -1]
    if "anyOf" in schema:
        return _of_schema(schema["anyOf"][0], is_yes)
    plain = {"boolean": is_yes, "integer": int(is_yes), "number": int(is_yes), "array": [], "object": {}}
    return plain.get(str(schema.get("type")), "yes" if is_yes else "no")


def finished(events: Sequence[Event]) -> list[types.Part]:
    """The results of the long-running calls at which the run has stopped, for the client to send as final.

    A call has no first result if its function returned nothing, or died. Its job reports all the same.
    """
    running: dict[str, list[types.FunctionCall]] = {}
    results: dict[str, Any] = {}
    reported: set[str] = set()
    for event in events:
        calls, responses = event.get_function_calls(), event.get_function_responses()
        is_request = any(each.name.startswith("adk_request_") for each in calls)
        if event.content and event.content.role == "model" and not (responses or is_request):
            running[event.author] = [each for each in calls if each.id in (event.long_running_tool_ids or ())]
        results |= {each.id: each.response for each in responses}
        reported |= {each.id for each in responses if event.author == "user"}
    return [
        types.Part(
            function_response={"id": call.id, "name": call.name, "response": results.get(call.id, _DONE)}
        )
        for calls in running.values()
        for call in calls
        if call.id not in reported
    ]
