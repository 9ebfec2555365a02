"""An OpenAI client that gets canned answers in memory, for warming a framework up before the forks.

The model calls `echo(text="")`, and says `Done.` once it has the result. No socket is opened.
"""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from typing import Any

from openai import AsyncOpenAI, DefaultAsyncHttpxClient, OpenAI

from fwbench.worker import Rig

http = import_module(DefaultAsyncHttpxClient.__mro__[1].__module__.partition(".")[0])
"""`httpx` or `httpx2`, whichever this release of `openai` is built on."""
WHERE = {"base_url": "http://127.0.0.1:0/v1", "api_key": Rig.api_key}
_CALL = {"index": 0, "id": "0", "type": "function", "function": {"name": "echo", "arguments": '{"text": ""}'}}
_TOOL = {"type": "function", "function": {"name": "echo", "parameters": {"type": "object"}}}
_HISTORY = [
    {"role": "user", "content": [{"type": "text", "text": "Go."}]},
    {"role": "assistant", "content": "", "tool_calls": [_CALL]},
    {"role": "tool", "content": "", "tool_call_id": "0"},
]
_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def transport() -> Any:
    return http.MockTransport(_answer)


def blocking_http_client() -> Any:
    return http.Client(transport=transport())


@cache
def warm_openai() -> None:
    """The client resolves the types of a request's parts, and builds those of an answer, when it first meets them."""
    OpenAI(**WHERE).close()
    for helper in ("anyio._backends._asyncio", "encodings.idna"):
        import_module(helper)
    with OpenAI(**WHERE, http_client=blocking_http_client()) as canned:
        request: dict[str, Any] = {"model": Rig.model, "tools": [_TOOL]}
        for count in (len(_HISTORY) - 1, len(_HISTORY)):
            request["messages"] = _HISTORY[:count]
            answer = canned.chat.completions.create(**request, stream=False)
            answer.model_dump()
            for call in answer.choices[0].message.tool_calls or ():
                call.model_dump()
                call.function.model_dump()
            for chunk in canned.chat.completions.create(**request, stream=True):
                chunk.model_dump()


@asynccontextmanager
async def http_client() -> AsyncIterator[Any]:
    # What a real client needs, and the canned one would not load.
    await AsyncOpenAI(**WHERE).close()
    warm_openai()
    async with http.AsyncClient(transport=transport()) as canned:
        yield canned


@asynccontextmanager
async def client() -> AsyncIterator[AsyncOpenAI]:
    async with http_client() as canned:
        yield AsyncOpenAI(**WHERE, http_client=canned)


def _answer(request: Any) -> Any:
    body = json.loads(request.content)
    done = body["messages"][-1]["role"] == "tool"
    message = {"role": "assistant", **({"content": "Done."} if done else {"tool_calls": [_CALL]})}
    head = {"id": "0", "created": 1, "model": Rig.model}
    choice = {"index": 0, "finish_reason": "stop" if done else "tool_calls"}
    if not body.get("stream"):
        whole = {"object": "chat.completion", "choices": [{**choice, "message": message}], "usage": _USAGE}
        return http.Response(200, json=head | whole)
    chunks: list[dict[str, Any]] = [
        {"choices": [{"index": 0, "delta": message}]},
        {"choices": [{**choice, "delta": {}}]},
        {"choices": [], "usage": _USAGE},
    ]
    lines = [json.dumps({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
    return http.Response(200, text="".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"]))
