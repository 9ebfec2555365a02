"""OpenAI Responses, with stored responses. The store is the case's, so it outlives a worker."""

import re
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fwbench.rig.answer import Answer, fresh_id
from fwbench.rig.codecs import history, openai
from fwbench.rig.codecs.base import (
    TOKENS,
    BadHistory,
    Json,
    Request,
    Stream,
    Unserved,
    fresh_signature,
    halves,
    merged,
    named_events,
    refuse,
    texts,
)
from fwbench.rig.conversation import Conversation, Message, PastCall, decoded

_USAGE = {
    "input_tokens": TOKENS,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": TOKENS,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 2 * TOKENS,
}
_INCOMPLETE: Json = {
    "status": "incomplete",
    "completed_at": None,
    "incomplete_details": {"reason": "max_output_tokens"},
}
_ECHOED: Json = {
    "instructions": None,
    "max_output_tokens": None,
    "metadata": {},
    "model": openai.DEFAULT_MODEL,
    "parallel_tool_calls": True,
    "previous_response_id": None,
    "store": True,
    "temperature": 1.0,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
    "top_p": 1.0,
    "truncation": "disabled",
}
"""The settings that a response repeats, with their defaults."""
_REASONS_BY_DEFAULT = re.compile(r"o\d|gpt-5(?![.\d]|-chat)")


class _Stored(NamedTuple):
    response: Json
    items: list[Json]
    """The whole chain, up to and with the response's output. Instructions are not items."""


class Responses(openai.OpenAI):
    api = "responses"
    routes = re.compile(r"\bresponses(/[^/]+)?$")

    def __init__(self) -> None:
        self._stored: dict[str, _Stored] = {}
        self._encrypted: set[str] = set()
        self._compacted: dict[str, list[Json]] = {}
        """What each compaction item stands for, by its encrypted content."""

    def asks_model(self, request: Request) -> bool:
        return request.method == "POST" and request.route.endswith("responses")

    def look_up(self, request: Request) -> Json:
        name = request.route.rpartition("/")[2]
        if name == "input_tokens":
            return {"object": "response.input_tokens", "input_tokens": TOKENS}
        if name == "compact":
            return self._compact(request)
        if request.method == "POST" or name == "responses" or request.query.get("stream") == "true":
            raise Unserved("a response can be created, fetched whole, compacted or deleted")
        if name not in self._stored:
            raise BadHistory(f"Response with id '{name}' not found.", 404)
        if request.method == "DELETE":
            del self._stored[name]
            return {"id": name, "object": "response", "deleted": True}
        return self._stored[name].response

    def parse(self, request: Request) -> Conversation:
        body = request.body
        if body.get("conversation"):
            raise Unserved("`conversation` is not served; `previous_response_id` is", 400)
        items = self._items(body)
        said = (message for item in items if (message := _message(item)))
        messages = merged([Message("system", texts(body.get("instructions"))), *said])
        chained = bool(body.get("previous_response_id")) or any(map(_is_reference, _input(body)))
        wanted = (body.get("text") or {}).get("format") or {}
        return openai.conversation({**body, "tools": _on_offer(body, items)}, messages, wanted, chained)

    def check(self, request: Request, messages: Sequence[Message]) -> None:
        """This API pairs by `call_id`, wherever an item stands."""
        items = self._items(request.body)
        for item in items:
            if item.get("type") == "reasoning" and item.get("id") and not item.get("encrypted_content"):
                # With no content of its own, it stands for a stored item.
                self._stored_item(item["id"])
        refuse(_changed_reasoning(items, self._encrypted), code="invalid_encrypted_content")
        refuse(
            history.call_without_result(messages),
            history.result_without_call(messages),
            _repeated_item(items),
            _lost_reasoning(items, (stored.response["output"] for stored in self._stored.values())),
            param="input",
        )

    def whole(self, request: Request, answer: Answer) -> Json:
        body, now = request.body, int(time.time())
        output = [*self._reasoning(body), *self._search(body, answer), *self._output(request, answer)]
        response = {
            "id": f"resp_{fresh_id()}",
            "object": "response",
            "created_at": now,
            "completed_at": now,
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "output": output,
            "usage": _USAGE,
            **(_INCOMPLETE if answer.truncated else {}),
            **{key: default if body.get(key) is None else body[key] for key, default in _ECHOED.items()},
        }
        if response["store"]:
            self._stored[response["id"]] = _Stored(response, [*self._items(body), *output])
        return response

    def stream(self, request: Request, answer: Answer) -> Stream:
        response = self.whole(request, answer)
        events = _events(response)
        numbered = [{**event, "sequence_number": number} for number, event in enumerate(events)]
        before = sum(item["type"] not in ("function_call", "message") for item in response["output"])
        return named_events(numbered, "response.output_item.done", before)

    def _items(self, body: Json) -> list[Json]:
        previous = body.get("previous_response_id")
        if previous and previous not in self._stored:
            raise BadHistory(
                f"Previous response with id '{previous}' not found.",
                param="previous_response_id",
                code="previous_response_not_found",
            )
        own = [self._stored_item(item["id"]) if _is_reference(item) else item for item in _input(body)]
        items = [*self._stored[previous].items] if previous else []
        for item in own:
            # The model forgets nothing, and what stands before a compaction item is part of it.
            known = self._compacted.get(item.get("encrypted_content") or "")
            items = [*known] if known is not None else [*items, item]
        return items

    def _compact(self, request: Request) -> Json:
        """The user's messages, and one item in place of all the rest."""
        self.check(request, self.parse(request).messages)
        items, content = self._items(request.body), fresh_signature()
        self._compacted[content] = items
        kept = [
            {
                "id": f"msg_{fresh_id()}",
                "type": "message",
                "status": "completed",
                "role": "user",
                "content": [{"type": "input_text", "text": text} for text in texts(item.get("content"))],
            }
            for item in items
            if item.get("role") == "user"
        ]
        return {
            "id": f"resp_{fresh_id()}",
            "object": "response.compaction",
            "created_at": int(time.time()),
            "output": [
                *kept,
                {"id": f"cmp_{fresh_id()}", "type": "compaction", "encrypted_content": content},
            ],
            "usage": _USAGE,
        }

    def _stored_item(self, name: str) -> Json:
        for stored in self._stored.values():
            for item in stored.items:
                if item.get("id") == name:
                    return item
        raise BadHistory(f"Item with id '{name}' not found.", 404, param="input")

    def _reasoning(self, body: Json) -> list[Json]:
        effort = (body.get("reasoning") or {}).get("effort")
        if effort == "none" or not (effort or _REASONS_BY_DEFAULT.match(body.get("model") or "")):
            return []
        self._encrypted.add(content := fresh_signature())
        return [{"id": f"rs_{fresh_id()}", "type": "reasoning", "summary": [], "encrypted_content": content}]

    def _search(self, body: Json, answer: Answer) -> list[Json]:
        """The provider loads a deferred tool in the very response that calls it."""
        wanted = {call.tool for call in answer.calls} - _loaded(self._items(body)).keys()
        tools = body.get("tools") or ()
        found = [each for each in tools if each.get("defer_loading") and each.get("name") in wanted]
        if not found or not any(map(_is_providers_search, tools)):
            return []
        head = {"call_id": None, "execution": "server", "status": "completed"}
        paths = {"paths": [each["name"] for each in found]}
        return [
            {**head, "id": f"tsc_{fresh_id()}", "type": "tool_search_call", "arguments": paths},
            {**head, "id": f"tso_{fresh_id()}", "type": "tool_search_output", "tools": found},
        ]

    def _output(self, request: Request, answer: Answer) -> list[Json]:
        if not answer.calls:
            part = {"type": "output_text", "text": answer.text, "annotations": [], "logprobs": []}
            head = {"id": f"msg_{fresh_id()}", "type": "message", "status": "completed"}
            return [{**head, "role": "assistant", "content": [part]}]
        # The API puts a deferred function into a namespace of its own name.
        deferred = {each.get("name") for each in request.body.get("tools") or () if each.get("defer_loading")}
        return [
            {
                "id": f"fc_{fresh_id()}",
                "type": "function_call",
                "status": "incomplete" if answer.truncated and call is answer.calls[-1] else "completed",
                "call_id": self.call_id(request, call),
                "name": call.tool,
                "arguments": call.arguments,
                **({"namespace": call.tool} if call.tool in deferred else {}),
            }
            for call in answer.calls
        ]


def _input(body: Json) -> list[Json]:
    items = body.get("input") or []
    return [{"role": "user", "content": items}] if isinstance(items, str) else items


def _on_offer(body: Json, items: Sequence[Json]) -> list[Json]:
    """A deferred function counts once the history has loaded it, or if the provider can search for it."""
    tools = body.get("tools") or ()
    searches, loaded = any(map(_is_providers_search, tools)), _loaded(items)
    listed = [
        each
        for each in tools
        if not _is_providers_search(each) and each.get("name") not in loaded
        if searches or not each.get("defer_loading")
    ]
    return [*listed, *loaded.values()]


def _loaded(items: Sequence[Json]) -> dict[str, Json]:
    loading = (item for item in items if item.get("type") in ("additional_tools", "tool_search_output"))
    return {tool["name"]: tool for item in loading for tool in item["tools"] if "name" in tool}


def _is_providers_search(tool: Json) -> bool:
    return tool.get("type") == "tool_search" and tool.get("execution") != "client"


def _is_reference(item: Json) -> bool:
    return item.get("type") in ("item_reference", None) and "role" not in item


def _repeated_item(items: Sequence[Json]) -> str | None:
    ids = [item.get("id") for item in items]
    for item in items:
        if item.get("id") and ids.count(item["id"]) > 1:
            return f"the history holds a `{item.get('type', 'message')}` item twice"
    return None


def _lost_reasoning(items: Sequence[Json], outputs: Iterable[Sequence[Json]]) -> str | None:
    """An item that comes back under its id needs the reasoning item that came before it."""
    ids = {item.get("id") for item in items}
    for output in outputs:
        for before, item in pairwise(output):
            if before["type"] == "reasoning" and item["id"] in ids and before["id"] not in ids:
                return f"the history holds a `{item['type']}` item without its reasoning item"
    return None


def _changed_reasoning(items: Sequence[Json], sent: Container[str]) -> str | None:
    contents = filter(None, (item.get("encrypted_content") for item in items))
    if any(content not in sent for content in contents):
        return "the history holds a reasoning item whose encrypted content was changed"
    return None


def _message(item: Json) -> Message | None:
    match item.get("type") or "message":
        case "message":
            return Message(item["role"], texts(item.get("content")))
        case "function_call":
            call = PastCall(item["call_id"], item["name"], decoded(item.get("arguments")))
            return Message("assistant", calls=[call])
        case "function_call_output":
            return Message("tool", texts(item.get("output")), call_id=item["call_id"])
        case _:
            return None


def _events(response: Json) -> Iterator[Json]:
    begun: Json = {
        **response,
        "status": "in_progress",
        "completed_at": None,
        "output": [],
        "usage": None,
        "incomplete_details": None,
    }
    yield {"type": "response.created", "response": begun}
    yield {"type": "response.in_progress", "response": begun}
    for index, item in enumerate(response["output"]):
        empty, events = _growth(item)
        yield {"type": "response.output_item.added", "output_index": index, "item": empty}
        for event in events:
            yield {**event, "item_id": item["id"], "output_index": index}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


def _growth(item: Json) -> tuple[Json, Iterable[Json]]:
    """The item as a stream announces it, and the events that fill it."""
    match item["type"]:
        case "reasoning":
            return {key: item[key] for key in ("id", "type", "summary")}, ()
        case "function_call":
            return {**item, "status": "in_progress", "arguments": ""}, _call_events(item)
        case "message":
            return {**item, "status": "in_progress", "content": []}, _text_events(item["content"][0])
        case _:
            return {**item, "status": "in_progress"}, ()


def _call_events(call: Json) -> Iterator[Json]:
    for delta in halves(call["arguments"]):
        yield {"type": "response.function_call_arguments.delta", "delta": delta}
    # Older releases of the SDK require `name` here.
    yield {
        "type": "response.function_call_arguments.done",
        "arguments": call["arguments"],
        "name": call["name"],
    }


def _text_events(part: Json) -> Iterator[Json]:
    yield {"type": "response.content_part.added", "content_index": 0, "part": {**part, "text": ""}}
    for delta in halves(part["text"]):
        yield {"type": "response.output_text.delta", "content_index": 0, "delta": delta, "logprobs": []}
    yield {"type": "response.output_text.done", "content_index": 0, "text": part["text"], "logprobs": []}
    yield {"type": "response.content_part.done", "content_index": 0, "part": part}
