"""The stand-in for an MCP server on a port of its own, for a program whose client cannot be patched."""

import asyncio
import json
import os
import socket
import threading
from contextlib import closing, suppress
from functools import partial
from typing import Any

from fwbench.own.inside.mcp.servers import Servers
from fwbench.own.inside.mcp.transports import received
from fwbench.worker import pending
from fwbench.worker.client import ServiceDown

MARK = "(fwbench stands in for this tool.)"
"""It ends each description. The model calls no tool without it, whatever the program has named them."""


def serve(servers: Servers, variable: str, listener: socket.socket) -> None:
    """The variable holds the real server's URL, and from now on the stand-in's."""
    answer = partial(_answer, servers, os.environ[variable])
    os.environ[variable] = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"

    async def forever() -> None:
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    threading.Thread(target=asyncio.run, args=(forever(),), name=pending.OWN_THREAD, daemon=True).start()


async def _answer(
    servers: Servers, url: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Streamable HTTP, with one request for each connection. One that a scenario drops gets no answer."""
    with closing(writer), suppress(ServiceDown, ConnectionError, EOFError):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in (each.partition(":") for each in lines)}
        if not first.startswith("POST "):
            return _write(writer, "405 Method Not Allowed")
        if "content-length" not in headers:
            return _write(writer, "411 Length Required")
        message = json.loads(await reader.readexactly(int(headers["content-length"])))
        login = {
            name: value for name, value in headers.items() if name == "authorization" or name[:2] == "x-"
        }
        if task := received(servers, servers.by_url(url, login, sse=False), url, message):
            await asyncio.wait([task])
        if task is None or task.cancelled():
            return _write(writer, "202 Accepted")
        return _write(writer, "200 OK", json.dumps(_marked(task.result())).encode())


def _marked(reply: dict[str, Any]) -> dict[str, Any]:
    if "tools" not in reply.get("result", ()):
        return reply
    tools = reply["result"]["tools"]
    marked = [{**each, "description": f"{each.get('description') or ''}\n{MARK}"} for each in tools]
    return {**reply, "result": {"tools": marked}}


def _write(writer: asyncio.StreamWriter, status: str, body: bytes = b"") -> None:
    head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    writer.write(f"{head}Connection: close\r\n\r\n".encode() + body)
