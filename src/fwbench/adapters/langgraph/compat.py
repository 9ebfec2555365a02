"""What differs between releases, and what is private to them."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from importlib.metadata import version
from importlib.util import find_spec
from inspect import signature
from typing import Any
from uuid import UUID

from langgraph import runtime
from langgraph.config import get_config
from langgraph.prebuilt import ToolNode

CAN_DRAIN = hasattr(runtime, "RunControl")
"""From LangGraph 1.2."""
CAN_WRAP_TOOLS = "wrap_tool_call" in signature(ToolNode.__init__).parameters
"""From LangGraph 1.0."""
NO_TASK, RESUME = str(UUID(int=0)), "__resume__"
"""The task and the channel under which an answer without an interrupt's id is stored."""


def run_control() -> dict[str, Any]:
    """The arguments of `invoke` that let another thread stop the run."""
    return {"control": runtime.RunControl()} if CAN_DRAIN else {}


def has_middleware() -> bool:
    return int(version("langchain").partition(".")[0]) >= 1


def has_per_call_approval() -> bool:
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    return "interrupt_mode" in signature(HumanInTheLoopMiddleware.__init__).parameters


def has_approval_predicate() -> bool:
    if not has_middleware():
        return False
    from langchain.agents.middleware import InterruptOnConfig

    return "when" in InterruptOnConfig.__annotations__


def text(message: Any) -> str:
    """A method before LangChain 1.0."""
    return str(message.text if isinstance(message.text, str) else message.text())


def durability() -> str:
    """That of the run in progress. LangGraph records it only when the caller chose one."""
    return str(get_config()["configurable"].get("__pregel_durability", "async"))


def resumed_by_id() -> bool:
    """Whether the run in progress took its resume value for a map from interrupts to answers."""
    return bool(get_config()["configurable"].get("__pregel_resume_map"))


def mcp_lister() -> Callable[[str, float | None], Awaitable[list[Any]]]:
    """What fetches a server's tools, given its URL and a time-out for their calls.

    That is `langchain.mcp`, or before it the package `langchain-mcp-adapters`.
    """
    if find_spec("langchain.mcp"):
        from fastmcp import Client
        from langchain.mcp import MCPAdapter

        return lambda url, seconds: MCPAdapter(Client(url, timeout=seconds) if seconds else url).list_tools()
    from langchain_mcp_adapters.client import MultiServerMCPClient

    async def list_tools(url: str, seconds: float | None) -> list[Any]:
        session = {"read_timeout_seconds": timedelta(seconds=seconds)} if seconds else {}
        server = {"transport": "streamable_http", "url": url, "session_kwargs": session}
        return list(await MultiServerMCPClient({"world": server}).get_tools())

    return list_tools
