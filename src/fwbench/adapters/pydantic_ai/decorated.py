"""Tools that are added to an existing agent with its decorator, as in the quick start."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic_ai import Agent

from fwbench.adapters.pydantic_ai.reference import Reference


class Decorated(Reference):
    mechanism = "Tools are declared with `@agent.tool`."
    docs = ("pydantic_ai.agent.Agent.tool",)

    def declare(self, function: Callable[..., Any], **options: Any) -> Any:
        return lambda agent: agent.tool(**options)(function)

    def agent(self, name: str, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        agent = super().agent(name, instructions, [], **options)
        for decorate in tools:
            decorate(agent)
        if agent._function_toolset.tools:  # it was built with none
            self.rig.in_force("decorated")
        return agent


ADAPTER = Decorated
