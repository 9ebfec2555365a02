"""Tools that are added to an existing agent with its decorator, as in the quick start."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic_ai import Agent
from pydantic_ai.toolsets import FunctionToolset

from fwbench.adapters.pydantic_ai.reference import Reference


class Decorated(Reference):
    mechanism = "Tools are declared with `@agent.tool`."
    docs = ("pydantic_ai.agent.Agent.tool",)

    def declare(self, function: Callable[..., Any], **options: Any) -> Any:
        return lambda owner: owner.tool(**options)(function)

    def agent(self, name: str, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        agent = super().agent(name, instructions, [], **options)
        self.decorate(tools, agent, agent._function_toolset)
        return agent

    def toolset(self, tools: Sequence[Any], **options: Any) -> FunctionToolset:
        toolset = super().toolset([], **options)
        self.decorate(tools, toolset, toolset)
        return toolset

    def decorate(self, tools: Sequence[Any], owner: Agent | FunctionToolset, held: FunctionToolset) -> None:
        for decorate in tools:
            decorate(owner)
        if held.tools:  # it was built with none
            self.rig.in_force("decorated")


ADAPTER = Decorated
