"""A user's own `Agent`, run and resumed as `reference` runs its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from pydantic_ai import Agent, DeferredToolRequests

from fwbench.adapters.pydantic_ai import compat
from fwbench.worker import Mechanism, Pending
from fwbench.worker.own import AgentTool, OwnAgent, importing

with importing.optional(
    "openai", "pydantic_ai.models.openai", "pydantic_ai.providers.openai", "fwbench.adapters._canned"
):
    from fwbench.adapters.pydantic_ai.reference import Reference


class Own(OwnAgent, Reference):
    mechanism = "Your agent. The bench stores its history whenever a run ends, and resumes with `DeferredToolResults`."
    agent_kind = "a `pydantic_ai.Agent`"

    @staticmethod
    def is_agent(found: object) -> bool:
        return isinstance(found, Agent)

    @classmethod
    def warm(cls) -> None:
        if find_spec("openai"):
            super().warm()
        else:
            importing.preload(cls.looked_at)

    def agent_tools(self) -> Sequence[AgentTool]:
        return [tool for toolset in self.users_agent.toolsets for tool in _tools(toolset)]

    def also_lacks(self) -> Mapping[Mechanism, str]:
        if not self._asks_inside():
            return {}
        inside = "Its `HandleDeferredToolCalls` asks from inside the run, which never pauses."
        return {Mechanism.PAUSE: inside}

    def findings(self) -> Sequence[str]:
        if self.settings["functions"]["start"] or self._asks_inside():
            return ()
        gated = any(tool["approval"] for tool in self.settings["tools"].values())
        if not gated or self.users_agent._output_schema.allows_deferred_tools:
            return ()
        return [
            "Its `output_type` lacks `DeferredToolRequests`. The bench passes that to each run; unless your "
            "code does too, a call that needs approval raises `UserError`."
        ]

    def _asks_inside(self) -> bool:
        handler = compat.capability("HandleDeferredToolCalls")
        capabilities = self.users_agent._root_capability.capabilities if handler else ()
        return any(isinstance(each, handler) for each in capabilities)

    def main_agent(self, *capabilities: Any) -> Agent:
        # The closing answer is no part of any scenario, and a run's `output_type` is refused beside validators.
        self.users_agent._output_validators = []
        return self.users_agent

    def go(self, *args: Any, **named: Any) -> Sequence[Pending]:
        """`validated_args` are the function's, and a lone model among those is flattened in the schema."""
        waiting = super().go(*args, **named)
        return [replace(each, args=self.unwrapped(each.tool, each.args) or each.args) for each in waiting]

    def run_options(self, stored: bytes | None, approvals: Mapping[str, Any] | None) -> dict[str, Any]:
        """With text as the output, none of the user's output functions runs."""
        agent = self.users_agent
        options = super().run_options(stored, approvals) | {"output_type": [str, DeferredToolRequests]}
        if self.settings["context"] or agent.deps_type not in (type(None), object):
            options["deps"] = self.users_context()
        return options if agent.model else options | {"model": self.model()}


def _tools(toolset: Any) -> Iterator[AgentTool]:
    """Those of an MCP server or of a dynamic toolset are known only during a run, and no scenario calls them."""
    if hasattr(toolset, "wrapped"):
        renamed = {old: new for new, old in getattr(toolset, "name_map", {}).items()}
        prefix = f"{toolset.prefix}_" if hasattr(toolset, "prefix") else ""
        for tool in _tools(toolset.wrapped):
            yield replace(tool, name=prefix + renamed.get(tool.name, tool.name))
    elif hasattr(toolset, "toolsets"):
        yield from (tool for each in toolset.toolsets for tool in _tools(each))
    elif isinstance(getattr(toolset, "tools", None), Mapping):
        for name, each in toolset.tools.items():
            yield AgentTool(name, each.description or "", each.function_schema.json_schema, [each.function])
    else:
        for each in getattr(toolset, "tool_defs", ()):
            yield AgentTool(each.name, each.description or "", each.parameters_json_schema, [])


ADAPTER = Own
