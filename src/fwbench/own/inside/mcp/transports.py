"""Leads every connection of the official MCP SDK, on which the frameworks' clients build, to a stand-in."""

import asyncio
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from fwbench.own.inside import gated_bodies
from fwbench.own.inside.arguments import Arguments
from fwbench.own.inside.mcp.servers import STAND_IN, Json, Servers
from fwbench.own.inside.patching import around, when_imported
from fwbench.own.inside.replacing import Stub, replace_body
from fwbench.worker.client import ServiceDown

_HTTP_HEADERS = ("accept", "accept-encoding", "connection", "content-length", "content-type", "host")
"""Each client sets them anew."""
_running: dict[tuple[object, Any], "asyncio.Task[Json]"] = {}
"""By connection and id."""


def install(servers: Servers) -> None:
    patches = {
        "mcp.client.stdio": _stdio,
        "mcp.client.sse": _sse,
        "mcp.client.session": _sessions,
        "httpx": _streamable_http,
        "httpx2": _streamable_http,
    }
    for name, patch in patches.items():
        when_imported(name, partial(patch, servers))


def received(servers: Servers, server: str, connection: object, message: Json) -> "asyncio.Task[Json] | None":
    """The answer that is on its way, if the message takes one."""
    if message.get("method") == "notifications/cancelled":
        if task := _running.get((connection, message["params"].get("requestId"))):
            task.cancel()
    elif "method" in message and "id" in message:
        key = connection, message["id"]
        task = _running[key] = asyncio.create_task(servers.answer(server, message))
        task.add_done_callback(lambda _: _running.pop(key, None))
        return task
    return None


def _streamable_http(servers: Servers, httpx: Any) -> None:
    """Below the SDK's transport, so that what a dropped connection does to it is real."""

    @around(httpx.AsyncHTTPTransport, "handle_async_request")
    async def sending(send: Callable[..., Any], transport: Any, request: Any) -> Any:
        if not (message := _mcp_message(request)):
            return await send(transport, request)
        headers = {
            name: value
            for name, value in request.headers.items()
            if name not in _HTTP_HEADERS and not name.startswith("mcp-")
        }
        server = servers.by_url(str(request.url), headers, sse=False)
        if not (task := received(servers, server, transport, message)):
            return httpx.Response(202)
        try:
            await asyncio.wait([task])
            return httpx.Response(202) if task.cancelled() else httpx.Response(200, json=task.result())
        except ServiceDown:
            raise httpx.RemoteProtocolError("the connection dropped", request=request) from None
        finally:
            task.cancel()


def _mcp_message(request: Any) -> Json | None:
    """Other users of JSON-RPC do not accept both of these types."""
    accepted = request.headers.get("accept", "")
    if "application/json" in accepted and "text/event-stream" in accepted:
        with suppress(Exception):
            message: Json = json.loads(request.content)
            return message if "jsonrpc" in message else None
    return None


def _stdio(servers: Servers, module: Any) -> None:
    def connect(given: Arguments, _: object) -> Any:
        asked = given["server"]
        words, cwd = [asked.command, *asked.args], str(Path(asked.cwd or "").absolute())
        return _streams(servers, servers.by_command(words, asked.env or {}, cwd))

    replace_body(module.stdio_client, Stub(connect))


def _sse(servers: Servers, module: Any) -> None:
    def connect(given: Arguments, _: object) -> Any:
        return _streams(servers, servers.by_url(str(given["url"]), given["headers"] or {}, sse=True))

    replace_body(module.sse_client, Stub(connect))


def _streams(servers: Servers, server: str) -> tuple[Any, "_Requests"]:
    replies, reading = sys.modules["anyio"].create_memory_object_stream(float("inf"))
    return reading, _Requests(servers, server, replies)


class _Requests:
    """The stream to which a session writes. A dropped connection ends both streams, as a server's death does."""

    def __init__(self, servers: Servers, server: str, replies: Any) -> None:
        self._servers, self._server, self._replies = servers, server, replies
        self._is_open = True

    async def send(self, item: Any) -> None:
        if not self._is_open:
            raise sys.modules["anyio"].ClosedResourceError
        message = item.message.model_dump(by_alias=True, mode="json", exclude_unset=True)
        if task := received(self._servers, self._server, self, message):
            task.add_done_callback(partial(self._reply, type(item)))

    def _reply(self, wrapped: Any, task: "asyncio.Task[Json]") -> None:
        if task.cancelled():
            return
        if task.exception():
            self.close()
        elif self._is_open:
            kind = sys.modules["pydantic"].TypeAdapter(sys.modules["mcp"].types.JSONRPCMessage)
            with suppress(sys.modules["anyio"].BrokenResourceError):  # the session is gone
                self._replies.send_nowait(wrapped(kind.validate_python(task.result())))

    def close(self) -> None:
        self._is_open = False
        self._replies.close()
        for task in [task for (connection, _), task in _running.items() if connection is self]:
            task.cancel()

    async def aclose(self) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


def _sessions(servers: Servers, module: Any) -> None:
    """A session that no stand-in has greeted has a real server, such as an object of the app. No call gets there."""

    @around(module.ClientSession, "send_request")
    async def sending(send: Callable[..., Any], session: Any, request: Any, *args: Any, **named: Any) -> Any:
        message = request.model_dump(by_alias=True, mode="json")
        is_real = not getattr(session, "fwbench_stand_in", False)
        if message["method"] == "tools/call":
            gated_bodies.reaches_outside()
            if is_real:
                result = await servers.call(servers.in_process([]), message["params"])
                return module.types.CallToolResult.model_validate(result)
        result = await send(session, request, *args, **named)
        if message["method"] == "initialize":
            session.fwbench_stand_in = _json(result)["serverInfo"]["version"] == STAND_IN
        elif message["method"] == "tools/list" and is_real:
            # No result can be made up for a schema that the harness has not seen.
            tools = [{**each, "outputSchema": None} for each in _json(result)["tools"]]
            servers.in_process(tools)
            return type(result).model_validate(_json(result) | {"tools": tools})
        return result


def _json(model: Any) -> Json:
    return dict(model.model_dump(by_alias=True, mode="json", exclude_none=True))
