"""First-use set-up of the clients that features bring in, for every framework, done once before the forks.

Each client imports its parts, and builds the schemas of its types, when it first needs them: up to a second in every
process. The answers here are canned in memory, and no socket is opened.
"""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from fwbench.adapters import _repeats

_WHERE = {"base_url": "http://127.0.0.1:0", "api_key": "none"}
_SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}


def warm(features: Sequence[str]) -> None:
    """Only a client that the framework has imported is touched."""
    _repeats.remember()
    for feature in features:
        if feature in _CLIENTS and (module := sys.modules.get(_CLIENTS[feature][0])):
            for helper in ("anyio._backends._asyncio", "encodings.idna"):
                import_module(helper)
            _CLIENTS[feature][1](module)


def _canned(sdk: Any, whole: Mapping[str, Any], events: Sequence[Mapping[str, Any]]) -> Any:
    """An HTTP client of the kind that this SDK is built on."""
    http = import_module(sdk.DefaultHttpxClient.__mro__[1].__module__.partition(".")[0])
    http.Client().close()
    text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)

    def answer(request: Any) -> Any:
        streamed = json.loads(request.content).get("stream")
        return http.Response(200, text=text) if streamed else http.Response(200, json=whole)

    return http.Client(transport=http.MockTransport(answer))


def _ask(create: Callable[..., Any], **request: Any) -> None:
    create(**request).model_dump()
    for event in create(**request, stream=True):
        event.model_dump()


def _responses(openai: Any) -> None:
    call = {"type": "function_call", "id": "0", "call_id": "0", "name": "echo", "arguments": "{}"}
    part = {"type": "output_text", "text": "Done.", "annotations": []}
    said = {"type": "message", "id": "1", "role": "assistant", "status": "completed", "content": [part]}
    tools = [{"type": "function", "name": "echo", "parameters": _SCHEMA, "strict": False}]
    usage: dict[str, Any] = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    whole = {
        "id": "0",
        "object": "response",
        "created_at": 1,
        "model": "any",
        "status": "completed",
        "output": [call, said],
        "tools": tools,
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "usage": usage,
        "text": {"format": {"type": "text"}},
    }
    place = {"item_id": "0", "output_index": 0, "content_index": 0, "sequence_number": 0}
    events: list[dict[str, Any]] = [
        *(
            {"type": f"response.{kind}", "response": whole}
            for kind in ("created", "in_progress", "completed")
        ),
        *({"type": f"response.output_item.{kind}", "item": call} for kind in ("added", "done")),
        *({"type": f"response.content_part.{kind}", "part": part} for kind in ("added", "done")),
        *(
            {"type": f"response.{kind}.delta", "delta": ""}
            for kind in ("output_text", "function_call_arguments")
        ),
    ]
    history = [
        {"role": "user", "content": "Go."},
        call,
        {"type": "function_call_output", "call_id": "0", "output": ""},
    ]
    with openai.OpenAI(
        **_WHERE, http_client=_canned(openai, whole, [place | each for each in events])
    ) as client:
        _ask(client.responses.create, model="any", input=history, tools=tools)
        _ = client.responses.with_raw_response


def _messages(anthropic: Any) -> None:
    call, said = (
        {"type": "tool_use", "id": "0", "name": "echo", "input": {}},
        {"type": "text", "text": "Done."},
    )
    usage = {"input_tokens": 1, "output_tokens": 1}
    whole = {
        "id": "0",
        "type": "message",
        "role": "assistant",
        "model": "any",
        "content": [call, said],
        "usage": usage,
    }
    events: list[dict[str, Any]] = [
        {"type": "message_start", "message": whole},
        {"type": "content_block_start", "index": 0, "content_block": call},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "input_json_delta", "partial_json": ""},
        },
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    result = {"type": "tool_result", "tool_use_id": "0", "content": [said]}
    history = [{"role": "assistant", "content": [said, call]}, {"role": "user", "content": [result]}]
    with anthropic.Anthropic(**_WHERE, http_client=_canned(anthropic, whole, events)) as client:
        for messages in (client.messages, client.beta.messages):
            tools = [{"name": "echo", "input_schema": _SCHEMA}]
            _ask(messages.create, model="any", max_tokens=1, messages=history, tools=tools)


def _gemini(types: Any) -> None:
    for name in (
        *("Content", "Part", "FunctionCall", "FunctionResponse", "FunctionDeclaration", "Schema", "Tool"),
        *("ToolConfig", "FunctionCallingConfig", "GenerateContentConfig", "_GenerateContentParameters"),
        *("GenerateContentResponse", "Candidate", "GenerateContentResponseUsageMetadata"),
        *("HttpOptions", "HttpRetryOptions", "HttpResponse", "AutomaticFunctionCallingConfig"),
    ):
        if hasattr(types, name):
            getattr(types, name).model_rebuild()


_CLIENTS: Mapping[str, tuple[str, Callable[[Any], None]]] = {
    "responses": ("openai", _responses),
    "responses-chained": ("openai", _responses),
    "anthropic": ("anthropic", _messages),
    "gemini": ("google.genai.types", _gemini),
    "mcp": ("mcp", lambda _: None),
}
