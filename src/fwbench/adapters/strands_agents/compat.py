"""What differs between releases, found by looking at the installed one."""

import json
import re
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import Any

import strands
import strands.hooks
import strands.session
from pydantic import Field
from strands import Agent
from strands.hooks import BeforeToolCallEvent, HookProvider, HookRegistry
from strands.tools.mcp import MCPClient

from fwbench.worker import Pending

_AGENT = signature(Agent.__init__).parameters
_MCP_CLIENT = signature(MCPClient.__init__).parameters
_INVOKE = signature(Agent.invoke_async).parameters
_PROMPT = re.compile(r'[^"]*"(?P<tool>[^"]+)".*?Input: (?P<input>.*)', re.S)

HUMAN_IN_THE_LOOP = bool(
    find_spec("strands.vended_interventions") and find_spec("strands.vended_interventions.hitl")
)
SNAPSHOT_SESSIONS = hasattr(strands.session, "SnapshotSessionManager")
GATE = "`HumanInTheLoop`" if HUMAN_IN_THE_LOOP else "A `BeforeToolCallEvent` hook"
SESSIONS = "SnapshotSessionManager" if SNAPSHOT_SESSIONS else "FileSessionManager"
BATCH_HOOK = hasattr(strands.hooks, "BeforeToolsEvent")
CHECKPOINTING = "checkpointing" in _AGENT
LIMITS = "limits" in _INVOKE
INVOCATION_CONTEXT = "invocation_context" in _INVOKE
CANCEL = hasattr(Agent, "cancel")
AS_TOOL = hasattr(Agent, "as_tool")
PLUGINS = "plugins" in _AGENT
INTERVENTIONS = "interventions" in _AGENT
MIDDLEWARE = hasattr(Agent, "add_middleware")
AUTO_RECONNECT = "auto_reconnect" in _MCP_CLIENT


def keeps_field_constraints() -> bool:
    """Whether `@tool` takes a `Field` as a parameter's default. It refuses one inside `Annotated`."""

    def probe(number: float = Field(le=1)) -> None:
        """Do nothing."""

    return "maximum" in strands.tool(probe).tool_spec["inputSchema"]["json"]["properties"]["number"]


def session_manager(session_id: str, folder: Path, **options: Any) -> Any:
    """The session manager that the release recommends for local files."""
    if not SNAPSHOT_SESSIONS:
        return strands.session.FileSessionManager(session_id, storage_dir=str(folder))
    from strands.storage import LocalFileStorage

    return strands.session.SnapshotSessionManager(
        session_id, storage=LocalFileStorage(str(folder)), **options
    )


def gate(tools: Sequence[str], **options: Any) -> dict[str, Any]:
    """The arguments of `Agent` that make these tools wait for approval."""
    if not HUMAN_IN_THE_LOOP:
        return {"hooks": [ApprovalHook(tools)]}
    from strands.vended_interventions.hitl import HumanInTheLoop

    return {
        "interventions": [HumanInTheLoop(allowed_tools=["*", *(f"!{name}" for name in tools)], **options)]
    }


class ApprovalHook(HookProvider):
    """The gate of the guide to interrupts, and the only one before `HumanInTheLoop`."""

    HOW = "its hook interrupts, and cancels on any answer but `y`"

    def __init__(self, tools: Sequence[str]) -> None:
        self.tools = tools

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self.ask)

    def ask(self, event: BeforeToolCallEvent) -> None:
        if event.tool_use["name"] in self.tools and event.interrupt("approval", reason=event.tool_use) != "y":
            event.cancel_tool = "The approver denied the call."


def pending(interrupt: Any) -> Pending:
    """The call that an interrupt shows. `HumanInTheLoop` words it as a prompt."""
    reason = interrupt.reason
    if not isinstance(reason, str):
        return Pending(interrupt.id, reason["name"], reason["input"])
    return Pending(interrupt.id, *shown_call(reason))


def shown_call(prompt: str) -> tuple[str, Any]:
    """The tool and the input in a prompt of `HumanInTheLoop`."""
    shown = _PROMPT.fullmatch(prompt)
    if shown is None:
        raise ValueError(f"cannot read a call from the prompt `{prompt}`")
    return shown["tool"], json.loads(shown["input"])


def mcp_client(url: str, **options: Any) -> MCPClient:
    if "url" in _MCP_CLIENT:
        return MCPClient(url=url, **options)
    transports = import_module("mcp.client.streamable_http")  # these releases need `mcp` 1
    return MCPClient(lambda: transports.streamablehttp_client(url), **options)


def interrupted(agent: Agent) -> bool:
    """Whether a restored agent waits for responses. `Agent` has no public attribute for it."""
    return bool(agent._interrupt_state.activated)


def session_id(agent: Agent) -> str | None:
    """The id of the session that stores the agent. Older releases have no public attribute for it."""
    return getattr(agent._session_manager, "session_id", None)
