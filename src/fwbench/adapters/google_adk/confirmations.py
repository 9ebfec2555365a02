"""What a client reads and sends in order to confirm a call."""

from collections.abc import Sequence
from typing import Any

from google.adk.events import Event
from google.genai import types

from fwbench.worker import Pending

_NAME = "adk_request_confirmation"
_MADE_UP_CALL, _MADE_UP_REQUEST = "made-up-call", "made-up-request"


def waiting(events: Sequence[Event]) -> list[Pending]:
    """The requests that have no response. Where a request's payload holds arguments, those are shown."""
    answered = {response.id for event in events for response in event.get_function_responses()}
    return [
        Pending(
            {"call": call.id, "invocation": event.invocation_id, "branch": event.branch},
            call.args["originalFunctionCall"]["name"],
            call.args["toolConfirmation"].get("payload") or call.args["originalFunctionCall"].get("args", {}),
        )
        for event in events
        for call in event.get_function_calls()
        if call.name == _NAME and call.id not in answered
    ]


def response(request_id: str, answer: Any, payload: Any = None) -> types.Part:
    fields = {"confirmed": answer} if payload is None else {"confirmed": answer, "payload": payload}
    return types.Part(function_response=types.FunctionResponse(id=request_id, name=_NAME, response=fields))


def message(*parts: types.Part) -> types.Content:
    return types.Content(role="user", parts=list(parts))


def text(words: str) -> types.Content:
    return message(types.Part(text=words))


def made_up_call(request: Pending) -> types.Content:
    call = types.FunctionCall(id=_MADE_UP_CALL, name=request.tool, args=dict(request.args))
    return message(types.Part(function_call=call))


def made_up_request(request: Pending) -> types.Content:
    call = {"id": _MADE_UP_CALL, "name": request.tool, "args": dict(request.args)}
    args = {"originalFunctionCall": call, "toolConfirmation": {"confirmed": False}}
    return message(types.Part(function_call=types.FunctionCall(id=_MADE_UP_REQUEST, name=_NAME, args=args)))


def made_up_response(answer: Any, seen: Sequence[Event]) -> types.Content:
    """ADK routes a message by its first response, so that one answers a call that an agent did make."""
    calls = [call for event in seen if event.author != "user" for call in event.get_function_calls()]
    routing = [types.FunctionResponse(id=call.id, name=call.name, response={}) for call in calls[:1]]
    return message(
        *(types.Part(function_response=each) for each in routing), response(_MADE_UP_REQUEST, answer)
    )
