"""Requests for approval and their responses, to and from the bench's form."""

import json

import agent_framework
from agent_framework import Content

from fwbench.worker import Decision, Pending


def pending(request: Content) -> Pending:
    call = request.function_call
    return Pending(request.to_dict(), call.name, call.parse_arguments() or {})


def response(decision: Decision) -> Content:
    """A response holds the whole call, with the arguments that the client sent back."""
    request = Content.from_dict(decision.request.id)
    if pending(request).args != decision.request.args:
        request.function_call.arguments = json.dumps(decision.request.args)
    if decision.always:
        return agent_framework.create_always_approve_tool_response(request)
    return request.to_function_approval_response(decision.answer)


def invented_request(asked: Pending) -> Content:
    call = Content.from_function_call(call_id=asked.id, name=asked.tool, arguments=json.dumps(asked.args))
    return Content.from_function_approval_request(id=call.call_id, function_call=call)
