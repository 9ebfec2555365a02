"""OpenAI chat completions."""

import json
import re
import time
from collections.abc import Sequence
from typing import Any

from fwbench.rig.answer import Answer, fresh_id
from fwbench.rig.codecs import history, openai
from fwbench.rig.codecs.base import EVENT_STREAM, TOKENS, Json, Request, Stream, refuse, texts
from fwbench.rig.conversation import Conversation, Message, PastCall, decoded

_USAGE = {"prompt_tokens": TOKENS, "completion_tokens": TOKENS, "total_tokens": 2 * TOKENS}


class Chat(openai.OpenAI):
    api = "chat"
    routes = re.compile(r"\bchat/completions$")

    def parse(self, request: Request) -> Conversation:
        body = request.body
        form = body.get("response_format") or {}
        wanted = form.get("json_schema") or form
        return openai.conversation(body, [_message(each) for each in body["messages"]], wanted)

    def check(self, request: Request, messages: Sequence[Message]) -> None:
        refuse(
            _call_without_id(request.body["messages"]),
            history.call_without_result(messages),
            history.result_without_call(messages),
            history.result_out_of_place(messages),
            history.second_result(messages),
            param="messages",
        )

    def whole(self, request: Request, answer: Answer) -> Json:
        choice = {"index": 0, "message": self._said(request, answer), "finish_reason": _finish(answer)}
        choices = [{**choice, "logprobs": None}]
        # LiteLLM wants a tier from Groq. This one is known to the clients of both Groq and OpenAI.
        billed = {"usage": _USAGE, "service_tier": "auto"}
        return {**_head(request), "object": "chat.completion", "choices": choices, **billed}

    def stream(self, request: Request, answer: Answer) -> Stream:
        message = self._said(request, answer)
        calls = message.pop("tool_calls", [])
        deltas = [message, *({"tool_calls": [{"index": index, **call}]} for index, call in enumerate(calls))]
        chunks: list[Json] = [
            {"choices": [{"index": 0, "delta": each, "finish_reason": None}]} for each in deltas
        ]
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": _finish(answer)}]})
        if (request.body.get("stream_options") or {}).get("include_usage"):
            chunks.append({"choices": [], "usage": _USAGE})
        head = {**_head(request), "object": "chat.completion.chunk"}
        lines = [json.dumps({**head, **chunk}) for chunk in chunks]
        return Stream(
            EVENT_STREAM, [f"data: {line}\n\n".encode() for line in [*lines, "[DONE]"]], 2 if calls else 1
        )

    def _said(self, request: Request, answer: Answer) -> dict[str, Any]:
        if not answer.calls:
            return {"role": "assistant", "content": answer.text}
        calls = [
            {
                "id": self.call_id(request, call),
                "type": "function",
                "function": {"name": call.tool, "arguments": call.arguments},
            }
            for call in answer.calls
        ]
        return {"role": "assistant", "content": None, "tool_calls": calls}


def _message(message: Json) -> Message:
    calls = [
        PastCall(call.get("id") or "", call["function"]["name"], decoded(call["function"].get("arguments")))
        for call in message.get("tool_calls") or ()
    ]
    return Message(
        message.get("role", ""), texts(message.get("content")), calls, message.get("tool_call_id") or ""
    )


def _call_without_id(messages: Sequence[Json]) -> str | None:
    """Its result would have none either, and the two would seem to match."""
    calls = (call for message in messages for call in message.get("tool_calls") or ())
    return (
        "the history holds a call that has no id" if any(call.get("id") is None for call in calls) else None
    )


def _head(request: Request) -> Json:
    model = request.body.get("model") or openai.DEFAULT_MODEL
    return {"id": f"chatcmpl-{fresh_id()}", "created": int(time.time()), "model": model}


def _finish(answer: Answer) -> str:
    return "length" if answer.truncated else "tool_calls" if answer.calls else "stop"
