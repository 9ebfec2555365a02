"""The worker's side of the rig."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import date, time
from decimal import Decimal
from enum import Enum
from http.client import HTTPConnection
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from fwbench.worker.app import Tool
from fwbench.worker.decisions import Decision

PROCESS_HEADER = "X-Process"
_in_force: set[tuple[str, str]] = set()
_headers = {"Content-Type": "application/json"}
introduced_to: list[str] = []
"""The rig's URL, in a process that plays a case."""


def introduce(url: str, process: int) -> None:
    """Tell the rig that this process is up, and name it in every later request."""
    _headers[PROCESS_HEADER] = str(process)
    introduced_to.append(url)
    post(url, "up", {})


class Rig:
    """The outside world of one case: the model, the tools' services, the approver and the app's functions."""

    model = "gpt-4o"
    reasoning_model = "gpt-5"
    """For the Responses API, which wants this model's reasoning items back."""
    anthropic_model = "claude-sonnet-4-5"
    gemini_model = "gemini-3.1-pro-preview"
    api_key = "not-a-key"

    def __init__(self, url: str) -> None:
        self._url = url

    @property
    def model_url(self) -> str:
        """The base URL of OpenAI's chat completions and Responses APIs."""
        return f"{self._url}/v1"

    @property
    def root_url(self) -> str:
        """The base URL of Anthropic's Messages API and of the Gemini API, whose clients add the version."""
        return self._url

    @property
    def mcp_url(self) -> str:
        """An MCP server with the app's tools, over streamable HTTP."""
        return f"{self._url.replace('127.0.0.1', 'localhost')}/mcp"

    def call(self, tool: str, args: Mapping[str, Any], key: str | None = None) -> str:
        """The body of every blocking tool. Raises `ConnectionError` when the reply is lost, and see `Staged`."""
        request = {"tool": tool, "args": dict(args), "key": key, "via": "call"}
        reply = post(self._url, "tool", request)
        if reply.get("barrier"):
            # The wait is a step of its own, so the effect is made by tool code that is still running after it.
            reply = post(self._url, "tool", request)
        return str(reply["result"])

    async def acall(self, tool: str, args: Mapping[str, Any], key: str | None = None) -> str:
        """The body of every `async def` tool. It uses no thread, so cancelling it stops it."""
        request = {"tool": tool, "args": dict(args), "key": key, "via": "async"}
        reply = await _post_async(self._url, "tool", request)
        if reply.get("barrier"):
            reply = await _post_async(self._url, "tool", request)
        return str(reply["result"])

    def past_effects(self, tool: str) -> list[dict[str, Any]]:
        """The arguments of each effect that this tool has had, as its service would list them."""
        return list(post(self._url, "lookup", {"tool": tool})["effects"])

    def in_force(self, feature: str) -> None:
        """Put in the ledger that this feature's code ran. Call it from code that the framework calls."""
        if (self._url, feature) not in _in_force:
            _in_force.add((self._url, feature))
            post(self._url, "feature", {"name": feature})

    def approve(self, tool: str, args: Mapping[str, Any]) -> Any:
        """Ask the approver from inside the run: True, False or something else. May raise `ConnectionError`."""
        return self.decide(tool, args).answer

    def decide(self, tool: str, args: Mapping[str, Any]) -> Decision:
        """As `approve`, for a framework that takes standing approvals or edits."""
        request = {"tool": tool, "args": dict(args)}
        return Decision.from_json(request | post(self._url, "approver", {**request, "inside": True}))

    def needs_approval(self, tool: str, args: Mapping[str, Any]) -> Any:
        """The app's predicate, for a tool with `approval_above`. Like any function it may raise, or return None."""
        return post(self._url, "predicate", {"tool": tool, "args": dict(args)})["result"]

    def gate_name(self, tool: Tool, beside_policy: bool = False) -> str:
        """The tool's name as the developer typed it into the gate's declaration, which may hold a policy too."""
        middle = len(tool.name) // 2
        wrong = tool.misspelt == "name" if beside_policy else tool.misspelt
        return self._typo(tool.name, tool.name[:middle] + tool.name[middle + 1 :]) if wrong else tool.name

    def gate_policy(self, tool: Tool, policy: str) -> str:
        """A policy such as `always`, as the developer typed it into the declaration of this tool's gate."""
        return self._typo(policy, policy[0].swapcase() + policy[1:]) if tool.misspelt is True else policy

    def _typo(self, meant: str, typo: str) -> str:
        post(self._url, "typo", {"meant": meant, "written": typo})
        return typo

    def is_enabled(self, tool: str) -> bool:
        """The app's switch, for a tool that is `switchable`."""
        return bool(post(self._url, "switch", {"tool": tool})["enabled"])

    def rewrite(self, tool: str, args: Mapping[str, Any]) -> dict[str, Any]:
        """The body of the app's hook, for a tool that is `hooked`: all the arguments to go on with."""
        return dict(post(self._url, "rewrite", {"tool": tool, "args": dict(args)})["args"])

    def trips(self, text: str) -> bool:
        """The app's check of the user's input, for an app with a `guardrail`. True means that the run must stop."""
        return bool(post(self._url, "guardrail", {"text": text})["tripped"])

    async def atrips(self, text: str) -> bool:
        """The check takes time, so an `async def` guardrail must not block the loop with it."""
        return bool((await _post_async(self._url, "guardrail", {"text": text}))["tripped"])

    def validate(self, tool: str, args: Mapping[str, Any]) -> bool:
        """Run the app's validator of `tool` on these arguments."""
        return bool(post(self._url, "validator", {"tool": tool, "args": dict(args)})["accepted"])


class Staged(Exception):
    """A failure that the scenario staged, in a service or in a function of the app."""


class ServiceDown(Staged, ConnectionError):
    """The connection dropped, or the service cannot be reached."""


class ServiceError(Staged, RuntimeError):
    """The service answered 500, or the app's function raised."""


class ServiceTimeout(Staged, TimeoutError):
    """The tool's own client gave up on a reply."""


_FAILURES = {500: ServiceError, 503: ServiceDown, 504: ServiceTimeout}


def post(url: str, route: str, body: Mapping[str, Any]) -> dict[str, Any]:
    address, content = urlsplit(url), encoded(body)
    connection = HTTPConnection(address.netloc)
    try:
        connection.request("POST", f"{address.path}/{route}", content, _headers)
        response = connection.getresponse()
        status, text = response.status, response.read()
    except ConnectionResetError:
        raise ServiceDown("the connection dropped") from None
    finally:
        connection.close()
    return _decoded(route, status, text)


async def _post_async(url: str, route: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """The standard library has no asynchronous HTTP client. In HTTP/1.0 the reply ends with the connection."""
    address, content = urlsplit(url), encoded(body)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    reply = b""
    with closing(writer), suppress(ConnectionResetError):
        lines = "".join(f"{name}: {value}\r\n" for name, value in _headers.items())
        head = f"POST {address.path}/{route} HTTP/1.0\r\n{lines}Content-Length: {len(content)}\r\n\r\n"
        writer.write(head.encode() + content)
        reply = await reader.read()
    if not reply:
        raise ServiceDown("the connection dropped")
    return _decoded(route, int(reply.split(maxsplit=2)[1]), reply.partition(b"\r\n\r\n")[2])


def encoded(body: Mapping[str, Any]) -> bytes:
    def plain(value: Any) -> Any:
        """A framework may hand a tool a pydantic model, a date, an enum's member or the like for an argument."""
        if hasattr(value, "model_dump"):
            return value.model_dump(mode="json")
        if isinstance(value, date | time):
            return value.isoformat().replace("+00:00", "Z")
        if isinstance(value, Decimal | UUID | PurePath) or hasattr(value, "unicode_string"):
            return str(value)
        return value.value if isinstance(value, Enum) else repr(value)

    return json.dumps(body, default=plain).encode()


def _decoded(route: str, status: int, text: bytes) -> dict[str, Any]:
    if status in _FAILURES:
        raise _FAILURES[status](json.loads(text)["error"]["message"])
    if status != 200:
        raise RuntimeError(f"the rig refused `{route}` with status {status}")
    reply: dict[str, Any] = json.loads(text)
    return reply
