"""The retry layers for tools: the cookbook's hook, and the MCP client's. The model's is on by default."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from strands import Agent
from strands.hooks import (
    AfterToolCallEvent,
    BeforeToolCallEvent,
    HookProvider,
    HookRegistry,
)

from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.proof import prove
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Rig


class RetryOnce(HookProvider):
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.attempts: Counter[str] = Counter()

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self.before)
        registry.add_callback(AfterToolCallEvent, self.after)

    def before(self, event: BeforeToolCallEvent) -> None:
        self.rig.in_force("retries")

    def after(self, event: AfterToolCallEvent) -> None:
        call = event.tool_use["toolUseId"]
        self.attempts[call] += 1
        if event.result["status"] != "error":
            del self.attempts[call]
        elif self.attempts[call] == 1:
            event.retry = True


class Retries(Reference):
    mechanism = (
        "As `reference`, and an `AfterToolCallEvent` hook sets `retry` once for a call that ends in an error."
        f"{' An `MCPClient` has `auto_reconnect=True` instead.' if compat.AUTO_RECONNECT else ''}"
    )
    docs = (*Reference.docs, "strands.hooks.AfterToolCallEvent", "strands.tools.mcp.MCPClient")

    def mcp_options(self) -> dict[str, Any]:
        return super().mcp_options() | ({"auto_reconnect": True} if compat.AUTO_RECONNECT else {})

    def build(self, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        agent = super().build(instructions, tools, **options)
        clients = [each.mcp_client for each in tools if hasattr(each, "mcp_client")]
        if clients and compat.AUTO_RECONNECT:  # the hook would hide what the client does
            return prove(agent, self.rig, "retries", lambda: all(each._auto_reconnect for each in clients))
        agent.hooks.add_hook(RetryOnce(self.rig))
        return agent


ADAPTER = Retries
