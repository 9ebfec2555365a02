"""What differs between releases, found by looking at the installed one."""

import json
import re
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from inspect import getsource, signature
from pathlib import Path
from typing import Any

import strands
import strands.hooks
import strands.session
from pydantic import Field
from strands import Agent
from strands.tools.executors import ConcurrentToolExecutor
from strands.tools.mcp import MCPClient
from strands.tools.registry import ToolRegistry
from strands.types._events import ToolResultEvent

from fwbench.worker import Pending

_AGENT = signature(Agent.__init__).parameters
_MCP_CLIENT = signature(MCPClient.__init__).parameters
_INVOKE = signature(Agent.invoke_async).parameters
_PROMPT = re.compile(r'[^"]*"(?P<tool>[^"]+)".*?Input: (?P<input>.*)', re.S)

HUMAN_IN_THE_LOOP = bool(
    find_spec("strands.vended_interventions") and find_spec("strands.vended_interventions.hitl")
)
CLASSIFIER = HUMAN_IN_THE_LOOP and bool(find_spec("strands.vended_interventions.hitl.classifier"))
SNAPSHOT_SESSIONS = hasattr(strands.session, "SnapshotSessionManager")
SWARM_SNAPSHOTS = (
    SNAPSHOT_SESSIONS
    and "multi_agent_save_latest_on" in signature(strands.session.SnapshotSessionManager).parameters
)
GATE = "`HumanInTheLoop`" if HUMAN_IN_THE_LOOP else "A `BeforeToolCallEvent` hook"
SESSIONS = "SnapshotSessionManager" if SNAPSHOT_SESSIONS else "FileSessionManager"
BATCH_HOOK = hasattr(strands.hooks, "BeforeToolsEvent")
CHECKPOINTING = "checkpointing" in _AGENT
LIMITS = "limits" in _INVOKE
INVOCATION_CONTEXT = "invocation_context" in _INVOKE
CANCEL = hasattr(Agent, "cancel")
AS_TOOL = hasattr(Agent, "as_tool")
DELEGATE = AS_TOOL and "delegate" in signature(Agent.as_tool).parameters
REMOVE_TOOL = hasattr(ToolRegistry, "remove")
TOOL_EXCEPTIONS = "exception" in signature(ToolResultEvent).parameters
HOOK_ERRORS = "except " in getsource(ConcurrentToolExecutor)
"""Before the executor caught what a call's task raises, that was lost, and the run went on."""
PLUGINS = "plugins" in _AGENT
INTERVENTIONS = "interventions" in _AGENT
MIDDLEWARE = hasattr(Agent, "add_middleware")
AUTO_RECONNECT = "auto_reconnect" in _MCP_CLIENT


def keeps_field_constraints() -> bool:
    """Whether `@tool` takes a `Field` as a parameter's default. It refuses one inside `Annotated`."""

    def probe(number: float = Field(le=1)) -> None:
        """Do nothing."""

    return "maximum" in strands.tool(probe).tool_spec["inputSchema"]["json"]["properties"]["number"]


def session_manager(session_id: str, folder: Path, swarm: bool = False, **options: Any) -> Any:
    """The session manager that the release recommends for local files."""
    if not (SWARM_SNAPSHOTS if swarm else SNAPSHOT_SESSIONS):
        return strands.session.FileSessionManager(session_id, storage_dir=str(folder))
    from strands.storage import LocalFileStorage

    return strands.session.SnapshotSessionManager(
        session_id, storage=LocalFileStorage(str(folder)), **options
    )


def attach(guards: Sequence[Any]) -> dict[str, Any]:
    """The arguments of `Agent` for these hooks and interventions. Older releases take no `interventions`."""
    options: dict[str, Any] = {}
    for each in guards:
        options.setdefault("hooks" if hasattr(each, "register_hooks") else "interventions", []).append(each)
    return options


def attached(agent: Agent) -> list[Any]:
    """The interventions and hook providers that an agent took. `Agent` has no public attribute for them."""
    entries = [entry for each in agent.hooks._registered_callbacks.values() for entry in each]
    providers = [getattr(entry.callback, "__self__", None) for entry in entries]
    return [*agent._intervention_registry.handlers, *providers]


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


def interrupted(agent: Any) -> bool:
    """Whether a restored agent or team waits for responses. It has no public attribute for it."""
    return bool(agent._interrupt_state.activated)


def session_id(agent: Agent) -> str | None:
    """The id of the session that stores the agent. Older releases have no public attribute for it."""
    return getattr(agent._session_manager, "session_id", None)
