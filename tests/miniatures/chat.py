"""The model client of the miniature frameworks."""

import json
from contextlib import suppress
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from fwbench.worker import Stopped


class Broke(Stopped):
    """The model failed. `args[1]` has the calls that had arrived."""


def opening(app, agent=None, request=None):
    instructions = next((each.instructions for each in app.agents if each.name == agent), app.instructions)
    return [{"role": "system", "content": instructions}, {"role": "user", "content": request or app.task}]


def ask(adapter, messages):
    """Append the model's answer to `messages`, and return its calls."""
    offered = {tool.name: {} for tool in adapter.app.tools}
    offered |= {agent.name: {"request": {"type": "string"}} for agent in adapter.app.agents}
    tools = [
        {"function": {"name": name, "parameters": {"properties": args}}} for name, args in offered.items()
    ]
    body = {
        "model": adapter.rig.model,
        "messages": messages,
        "tools": tools,
        "stream": getattr(adapter, "streams", False),
    }
    try:
        with urlopen(
            Request(f"{adapter.rig.model_url}/chat/completions", json.dumps(body).encode())
        ) as response:
            lines = [line.removeprefix(b"data: ").strip() for line in received(response) if line.strip()]
    except HTTPError as error:
        raise Broke(f"status {error.code}", []) from None
    if not body["stream"]:
        try:
            whole = json.loads(b"".join(lines))["choices"][0]["message"]
        except ValueError:
            raise Broke("the answer broke off", []) from None
        lines = [json.dumps({"choices": [{"delta": whole}]}), b"[DONE]"]
    deltas = [json.loads(line)["choices"][0]["delta"] for line in lines if line != b"[DONE]"]
    sent = [call for delta in deltas for call in delta.get("tool_calls", ())]
    calls = [
        {"id": each["id"], "tool": each["function"]["name"], "text": each["function"]["arguments"]}
        for each in sent
    ]
    calls = [call | {"args": adapter.parse(call["text"] or "{}")} for call in calls]
    if lines[-1] != b"[DONE]":
        raise Broke("the answer broke off", calls)
    messages.append(deltas[0] | ({"tool_calls": sent} if sent else {}))
    return calls


def received(response):
    with suppress(HTTPException, ConnectionError):
        yield from response


def reply(call, text):
    return {"role": "tool", "tool_call_id": call["id"], "content": text}


def sub_agent(app, name):
    return next((agent for agent in app.agents if agent.name == name), None)
