"""One run over HTTP: a request, and the server-sent events that answer it."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from typing import Any, NamedTuple

import aiohttp
from ag_ui import core
from pydantic import TypeAdapter, ValidationError

from fwbench.rig.ag_ui.thread import Nonsense

_EVENT: TypeAdapter[Any] = TypeAdapter(core.Event)
_KNOWN = {each.value for each in core.EventType}
_STREAM = "text/event-stream"
_MAX_BYTES = 32 << 20
_QUOTED = 200


class Endpoint(NamedTuple):
    port: int
    path: str
    headers: Mapping[str, str]
    timeout: float
    """Seconds for which it may be silent."""


class Failed(Exception):
    """The run did not finish. That is an answer, as a framework's exception is."""


class Refused(Failed):
    """The server said so in good order: with a status below 500, or with `RUN_ERROR`."""


async def events(endpoint: Endpoint, request: core.RunAgentInput) -> AsyncGenerator[Any, None]:
    headers = {"Content-Type": "application/json", "Accept": _STREAM, **endpoint.headers}
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(sock_read=endpoint.timeout)) as session,
            session.post(
                f"http://127.0.0.1:{endpoint.port}{endpoint.path}",
                data=request.model_dump_json(by_alias=True),
                headers=headers,
                allow_redirects=False,
            ) as response,
        ):
            if response.status != 200 or response.content_type != _STREAM:
                text = (await response.content.read(_QUOTED)).decode(errors="replace")
                if response.status != 200:
                    kind = Refused if response.status < 500 else Failed
                    raise kind(f"status {response.status} from `POST {endpoint.path}`: {text}")
                raise Nonsense(f"answered with {response.content_type}, and not with {_STREAM}: {text}")
            async for data in _data(response.content):
                if event := _parsed(data):
                    yield event
    except TimeoutError:
        raise Nonsense(f"sent nothing for {endpoint.timeout:g} s") from None
    except aiohttp.ClientConnectorError:
        raise Nonsense("no longer takes connections") from None
    except aiohttp.ClientResponseError:
        raise Nonsense("answered with something other than HTTP") from None
    except aiohttp.ClientError:
        raise Failed("the server dropped the connection") from None


async def _data(stream: aiohttp.StreamReader) -> AsyncIterator[bytes]:
    unread, lines = b"", []
    async for chunk in stream.iter_any():
        if stream.total_bytes > _MAX_BYTES:
            raise Nonsense(f"sent more than {_MAX_BYTES >> 20} MiB in one run")
        *whole, unread = (unread + chunk).split(b"\n")
        for line in whole:
            if line.startswith(b"data:"):
                lines.append(line.removeprefix(b"data:"))
            elif not line.strip() and lines:
                yield b"\n".join(lines)
                lines = []
    if unread.startswith(b"data:"):
        lines.append(unread.removeprefix(b"data:"))
    if lines:
        yield b"\n".join(lines)


def _parsed(data: bytes) -> Any:
    """None for an event of a type that this version of the protocol lacks, which a client is to pass over."""
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):
        event = None
    if not (isinstance(event, dict) and isinstance(event.get("type"), str)):
        raise Nonsense(f"sent something that is no event: {data.strip()[:_QUOTED].decode(errors='replace')}")
    try:
        return _EVENT.validate_python(event) if event["type"] in _KNOWN else None
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"][1:]))
        raise Nonsense(f"sent a `{event['type']}` that is not valid: `{key}`: {first['msg']}") from None
