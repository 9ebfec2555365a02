"""Anthropic Messages."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from fwbench.rig.answer import Answer, SentCall, fresh_id
from fwbench.rig.codecs import history
from fwbench.rig.codecs.base import (
    TOKENS,
    BadHistory,
    Codec,
    Json,
    Request,
    Stream,
    fresh_signature,
    halves,
    merged,
    named_events,
    refuse,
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
_THOUGHT = "I will work out the next step."


class Anthropic(Codec):
    api = "anthropic"
    routes = re.compile(r"^(v1/)*messages(/count_tokens)?$")

    def __init__(self) -> None:
        self._thoughts: dict[str, str] = {}
        """The text of each thinking block that was sent, by its signature."""

    def can_send_raw(self, call: SentCall, streamed: bool) -> bool:
        return streamed or call.truncated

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
                    tool["input_schema"],
                    bool(tool.get("strict")),
                )
                for tool in body.get("tools") or ()
                if "input_schema" in tool
            ],
            choice=_choice(choice),
            # A choice of `none` cannot carry the flag, and allows no parallel calls either.
            serial=bool(choice.get("disable_parallel_tool_use")) or choice.get("type") == "none",
            schema=wanted.get("schema") or {},
            hosted=_hosted(body),
            strict_fields=True,
            stream=bool(body.get("stream")),
        )

    def check(self, request: Request, messages: Sequence[Message]) -> None:
        mode, turn = _thinking_mode(request.body), _open_turn(request.body["messages"])
        refuse(
            *history.unpaired(messages),
            _lost_thinking(turn) if mode == "enabled" else None,
            _changed_thinking(turn, self._thoughts) if mode in ("enabled", "adaptive") else None,
        )

    def call_id(self, request: Request, call: SentCall) -> str:
        return f"toolu_{call.id}"

    def whole(self, request: Request, answer: Answer) -> Json:
        calls = [
            {"type": "tool_use", "id": self.call_id(request, call), "name": call.tool, "input": call.parsed}
            for call in answer.calls
        ]
        return {
            "id": f"msg_{fresh_id()}",
            "type": "message",
            "role": "assistant",
            "model": request.body.get("model") or "claude-sonnet-4-6",
            "content": [*self._thinking(request.body), *(calls or [{"type": "text", "text": answer.text}])],
            "stop_reason": "max_tokens" if answer.truncated else "tool_use" if calls else "end_turn",
            "stop_sequence": None,
            "usage": _USAGE,
        }

    def stream(self, request: Request, answer: Answer) -> Stream:
        message = self.whole(request, answer)
        reasoned = message["content"][0]["type"] == "thinking"
        return named_events(list(_events(message, answer)), "content_block_stop", int(reasoned))

    def error(self, refusal: Refusal) -> Json:
        error = {"type": _ERRORS.get(refusal.status, "api_error"), "message": str(refusal)}
        return {"type": "error", "error": error, "request_id": f"req_{fresh_id()}"}

    def _thinking(self, body: Json) -> list[Json]:
        """With a fixed budget the model thinks once, as its turn begins. Adaptive thinking goes on between calls."""
        mode = _thinking_mode(body)
        if not (mode == "adaptive" or (mode == "enabled" and not _open_turn(body["messages"]))):
            return []
        signature, text = fresh_signature(), "" if body["thinking"].get("display") == "omitted" else _THOUGHT
        self._thoughts[signature] = text
        return [{"type": "thinking", "thinking": text, "signature": signature}]


def _hosted(body: Json) -> list[str]:
    """An MCP server goes by its name, which a toolset may repeat."""
    tools = [tool for tool in body.get("tools") or () if "input_schema" not in tool]
    listed = [*tools, *(body.get("mcp_servers") or ())]
    return list(
        dict.fromkeys(each.get("name") or each.get("mcp_server_name") or each["type"] for each in listed)
    )


def _thinking_mode(body: Json) -> str | None:
    return (body.get("thinking") or {}).get("type")


def _open_turn(messages: Sequence[Json]) -> list[Json]:
    """The assistant's blocks since the user last spoke. A message with a result continues the turn."""
    turn: list[Json] = []
    for role, group in groupby(messages, lambda message: message["role"]):
        blocks = [block for message in group for block in _blocks(message)]
        if role == "assistant":
            turn += blocks
        elif role == "user" and all(block["type"] != "tool_result" for block in blocks):
            turn = []
    return turn


def _lost_thinking(turn: Sequence[Json]) -> str | None:
    if turn and turn[0]["type"] not in ("thinking", "redacted_thinking"):
        return "thinking is enabled, but the assistant's turn does not begin with its thinking block"
    return None


def _changed_thinking(turn: Sequence[Json], sent: Mapping[str, str]) -> str | None:
    for block in turn:
        if block["type"] == "thinking" and sent.get(block.get("signature", "")) not in (
            "",
            block["thinking"],
        ):
            return "the history holds a thinking block whose text or signature was changed"
    return None


def _blocks(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _messages(message: Json) -> Iterator[Message]:
    """One for each block, since a result is a block of the user's message."""
    role = message["role"]
    for block in _blocks(message):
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
    calls = iter(answer.calls)
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": half} for half in halves(block["text"])]
        elif block["type"] == "thinking":
            empty = {**block, "thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": half} for half in halves(block["thinking"])]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        else:
            empty = {**block, "input": {}}
            pieces = ["", *halves(next(calls).arguments)]
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": _USAGE}
    yield {"type": "message_stop"}
