"""A user's own `Agent`, run and resumed as `reference` runs its own."""

from collections.abc import Sequence
from typing import Any

from pydantic_ai import Agent

from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker.own import AgentTool, OwnAgent


class Own(OwnAgent, Reference):
    mechanism = "Your agent. The bench stores its history whenever a run ends, and resumes with `DeferredToolResults`."
    agent_kind = "a `pydantic_ai.Agent`"

    @staticmethod
    def is_agent(found: object) -> bool:
        return isinstance(found, Agent)

    def agent_tools(self) -> Sequence[AgentTool]:
        tools = [tool for each in self.users_agent.toolsets for tool in getattr(each, "tools", {}).values()]
        return [
            AgentTool(each.name, each.description or "", each.function_schema.json_schema, [each.function])
            for each in tools
        ]

    def main_agent(self, **options: Any) -> Any:
        return self.users_agent


ADAPTER = Own
