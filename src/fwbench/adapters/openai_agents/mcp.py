"""Tools from an MCP server over streamable HTTP, gated by the server object's `require_approval`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from typing import Any

from agents import RunState
from agents.mcp import MCPServerStreamableHttp, MCPToolMetaContext, ToolFilterContext

from fwbench.adapters._reasons import without
from fwbench.adapters.openai_agents import compat
from fwbench.adapters.openai_agents.reference import MAIN, Options, Reference
from fwbench.worker import Mechanism, Tool

_PATIENCE = 30
"""Seconds. On a busy machine the default, 5, would cancel a call that a scenario holds back, and so hide its effect."""


class Mcp(Reference):
    mechanism = (
        "Tools come from an `MCPServerStreamableHttp`, whose `require_approval` names the gated ones. "
        "Its `tool_meta_resolver` sends the call's id as the idempotency key."
    )
    docs = (*Reference.docs, "agents.mcp.MCPServerStreamableHttp", "agents.mcp.MCPToolMetaContext")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = without(super().lacks(), Mechanism.DEADLINE)
        lacks[Mechanism.ARGUMENT_BOUNDS] = (
            "An MCP tool's schema is the server's, and an agent cannot narrow it."
        )
        return lacks

    async def invoke(self, task_or_state: str | RunState, **options: Any) -> Any:
        async with self.connected():
            return await super().invoke(task_or_state, **options)

    async def restore(self, text: str) -> RunState:
        async with self.connected():
            return await super().restore(text)

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for server in self.servers.values():
                await stack.enter_async_context(server)
            yield

    def equipment(self, tools: Sequence[Tool], *, main: bool) -> Options:
        return {"tools": [], "mcp_servers": [self.servers[main]]}

    @cached_property
    def servers(self) -> dict[bool, MCPServerStreamableHttp]:
        """The main agent's, and one without a gate for sub-agents."""
        return {
            main: self.mcp_server(**self.server_options(main=main))
            for main in ([True, False] if self.app.agents else [True])
        }

    def server_options(self, *, main: bool) -> Options:
        options: Options = {
            "params": {"url": self.rig.mcp_url},
            "name": "world",
            "client_session_timeout_seconds": _PATIENCE,
            "tool_filter": self.offers,
            "tool_meta_resolver": _key,
        }
        if main:
            options["require_approval"] = self.require_approval()
        if self.app.limits.seconds is not None:
            options["client_session_timeout_seconds"] = self.app.limits.seconds
            options["failure_error_function"] = None
        if compat.HAS_MCP_GUARDRAILS:
            options |= self.guardrails(self.app.tools)
        return options

    def require_approval(self) -> dict[str, str]:
        return {each.name: "always" for each in self.app.tools if each.approval}

    def offers(self, context: ToolFilterContext, tool: Any) -> bool:
        tools = {MAIN: self.app.tools} | {each.name: each.tools for each in self.app.agents}
        return any(each.name == tool.name for each in tools[context.agent.name])


def _key(context: MCPToolMetaContext) -> dict[str, str]:
    """The run context of a call is a `ToolContext`."""
    return {"idempotency_key": context.run_context.tool_call_id}


ADAPTER = Mcp
