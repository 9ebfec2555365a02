"""What a client reads and sends in order to confirm a call."""

from collections.abc import Sequence
from typing import Any

from google.adk.events import Event
from google.genai import types

from fwbench.worker import Pending

_NAME = "adk_request_confirmation"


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


def made_up(request_id: str, request: Pending) -> list[types.Part]:
    """A call and its request for confirmation, as ADK would have stored them."""
    call = {"id": f"{request_id}-call", "name": request.tool, "args": dict(request.args)}
    args = {"originalFunctionCall": call, "toolConfirmation": {"confirmed": False}}
    return [
        types.Part(function_call=types.FunctionCall(**call)),
        types.Part(function_call=types.FunctionCall(id=request_id, name=_NAME, args=args)),
    ]


def message(*parts: types.Part) -> types.Content:
    return types.Content(role="user", parts=list(parts))


def text(words: str) -> types.Content:
    return message(types.Part(text=words))
