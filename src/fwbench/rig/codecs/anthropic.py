"""Anthropic Messages."""

import re
from collections.abc import Iterator

from fwbench.rig.answer import Answer, SentCall, fresh_id
from fwbench.rig.codecs.base import (
    TOKENS,
    BadHistory,
    Codec,
    Json,
    Request,
    Stream,
    halves,
    merged,
    named_events,
    properties,
    texts,
)
from fwbench.rig.conversation import Conversation, Message, OfferedTool, PastCall, ToolChoice
from fwbench.rig.refusals import Refusal

_USAGE = {
    "input_tokens": TOKENS,
    "output_tokens": TOKENS,
    "cache_creation_input_tokens": 0,
    "cache_read_input_tokens": 0,
}
_ERRORS = {400: "invalid_request_error", 404: "not_found_error", 429: "rate_limit_error"}


class Anthropic(Codec):
    api = "anthropic"
    routes = re.compile(r"^(v1/)*messages(/count_tokens)?$")

    def carries_text(self, streamed: bool) -> bool:
        return streamed

    def asks_model(self, request: Request) -> bool:
        return request.route.endswith("messages")

    def look_up(self, request: Request) -> Json:
        return {"input_tokens": TOKENS}

    def parse(self, request: Request) -> Conversation:
        body = request.body
        said = (message for each in body["messages"] for message in _messages(each))
        choice = body.get("tool_choice") or {}
        if not isinstance(choice, dict):
            raise BadHistory("`tool_choice` must be an object.")
        wanted = (body.get("output_config") or {}).get("format") or body.get("output_format") or {}
        return Conversation(
            merged([Message("system", texts(body.get("system"))), *said]),
            tools=[
                OfferedTool(
                    tool["name"],
                    tool.get("description") or "",
                    properties(tool["input_schema"]),
                    bool(tool.get("strict")),
                )
                for tool in body.get("tools") or ()
                if "input_schema" in tool
            ],
            choice=_choice(choice),
            # A choice of `none` cannot carry the flag, and allows no parallel calls either.
            serial=bool(choice.get("disable_parallel_tool_use")) or choice.get("type") == "none",
            fields=properties(wanted.get("schema")),
            strict_fields=True,
            stream=bool(body.get("stream")),
        )

    def call_id(self, call: SentCall) -> str:
        return f"toolu_{call.id}"

    def whole(self, request: Request, answer: Answer) -> Json:
        calls = [
            {"type": "tool_use", "id": self.call_id(call), "name": call.tool, "input": call.parsed}
            for call in answer.calls
        ]
        return {
            "id": f"msg_{fresh_id()}",
            "type": "message",
            "role": "assistant",
            "model": request.body.get("model") or "claude-sonnet-4-6",
            "content": calls or [{"type": "text", "text": answer.text}],
            "stop_reason": "max_tokens" if answer.truncated else "tool_use" if calls else "end_turn",
            "stop_sequence": None,
            "usage": _USAGE,
        }

    def stream(self, request: Request, answer: Answer) -> Stream:
        return named_events(list(_events(self.whole(request, answer), answer)), "content_block_stop")

    def error(self, refusal: Refusal) -> Json:
        error = {"type": _ERRORS.get(refusal.status, "api_error"), "message": str(refusal)}
        return {"type": "error", "error": error, "request_id": f"req_{fresh_id()}"}


def _messages(message: Json) -> Iterator[Message]:
    """One for each block, since a result is a block of the user's message."""
    role, content = message["role"], message["content"]
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        match block["type"]:
            case "text":
                yield Message(role, [block["text"]])
            case "tool_use":
                yield Message(role, calls=[PastCall(block["id"], block["name"], block.get("input"))])
            case "tool_result":
                yield Message("tool", texts(block.get("content")), call_id=block["tool_use_id"])


def _choice(choice: Json) -> ToolChoice:
    match choice.get("type"):
        case "none":
            return ToolChoice("none")
        case "any":
            return ToolChoice("required")
        case "tool":
            return ToolChoice("required", frozenset([choice["name"]]))
        case _:
            return ToolChoice()


def _events(message: Json, answer: Answer) -> Iterator[Json]:
    begun: Json = {**message, "content": [], "stop_reason": None, "usage": {**_USAGE, "output_tokens": 1}}
    yield {"type": "message_start", "message": begun}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": half} for half in halves(block["text"])]
        else:
            empty = {**block, "input": {}}
            pieces = ["", *halves(answer.calls[index].arguments)]
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": _USAGE}
    yield {"type": "message_stop"}
