"""What differs between releases."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from importlib.util import find_spec
from inspect import signature
from typing import Any

from langgraph import runtime
from langgraph.config import get_config
from langgraph.prebuilt import ToolNode

CAN_DRAIN = hasattr(runtime, "RunControl")
"""From LangGraph 1.2."""
CAN_WRAP_TOOLS = "wrap_tool_call" in signature(ToolNode.__init__).parameters
"""From LangGraph 1.0."""


def run_control() -> dict[str, Any]:
    """The arguments of `invoke` that let another thread stop the run."""
    return {"control": runtime.RunControl()} if CAN_DRAIN else {}


def has_middleware() -> bool:
    return int(version("langchain").partition(".")[0]) >= 1


def has_per_call_approval() -> bool:
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    return "interrupt_mode" in signature(HumanInTheLoopMiddleware.__init__).parameters


def text(message: Any) -> str:
    """A method before LangChain 1.0."""
    return str(message.text if isinstance(message.text, str) else message.text())


def durability() -> str:
    """That of the run in progress. LangGraph records it only when the caller chose one."""
    return str(get_config()["configurable"].get("__pregel_durability", "async"))


def mcp_lister() -> Callable[[str], Awaitable[list[Any]]]:
    """What fetches a server's tools: `langchain.mcp`, or before it the package `langchain-mcp-adapters`."""
    if find_spec("langchain.mcp"):
        from langchain.mcp import MCPAdapter

        return lambda url: MCPAdapter(url).list_tools()
    from langchain_mcp_adapters.client import MultiServerMCPClient

    return lambda url: MultiServerMCPClient(
        {"world": {"transport": "streamable_http", "url": url}}
    ).get_tools()
