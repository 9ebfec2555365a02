"""One agent, with its model, its tools and their gates."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pydantic_ai
from openai import AsyncOpenAI
from pydantic_ai import Agent, RunContext
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.toolsets import FunctionToolset

from fwbench.adapters._typing import bounded
from fwbench.adapters.pydantic_ai import compat, hooks
from fwbench.worker import Adapter, Tool

Witness = Callable[[RunContext], None]


class Building(Adapter):
    def agent(self, name: str, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        if capabilities := [*options.pop("capabilities", ()), *self.capabilities()]:
            options["capabilities"] = capabilities
        options.setdefault("model_settings", self.model_settings() or None)
        return Agent(self.model(), name=name, instructions=instructions, tools=tools, **options)

    def capabilities(self) -> list[Any]:
        """Those of every agent."""
        hooked = [each.name for each in self.app.tools if each.hooked]
        return [hooks.rewriting(self.rig, hooked)] if hooked else []

    # The model

    def model(self) -> Model:
        return OpenAIChatModel(self.rig.model, provider=self.provider())

    def model_settings(self) -> dict[str, Any]:
        return {}

    def provider(self) -> OpenAIProvider:
        where = {"base_url": self.rig.model_url, "api_key": self.rig.api_key}
        if options := self.client_options():
            return OpenAIProvider(openai_client=AsyncOpenAI(**where, **options))
        return OpenAIProvider(**where)

    def client_options(self) -> dict[str, Any]:
        """For OpenAI's or Anthropic's client."""
        return {}

    # Tools

    def tools(self, tools: Sequence[Tool]) -> list[Any]:
        return [self.tool(each) for each in tools if not each.approval_above]

    def toolsets(self, tools: Sequence[Tool], **options: Any) -> list[Any]:
        """The slot for a predicate is on a toolset."""
        if not (conditional := [self.tool(each) for each in tools if each.approval_above]):
            return []
        rig, toolset = self.rig, self.toolset(conditional, id="conditional", **options)
        return [toolset.approval_required(lambda ctx, tool, args: rig.needs_approval(tool.name, args))]

    def toolset(self, tools: Sequence[Any], **options: Any) -> FunctionToolset:
        return FunctionToolset(tools, **options)

    def tool(self, tool: Tool, **options: Any) -> pydantic_ai.Tool:
        if self.tool_seconds is not None and compat.TOOL_TIMEOUT:
            options["timeout"] = self.tool_seconds
        if tool.switchable:
            options["prepare"] = hooks.switch(self.rig)
        function = tool.function(self.body(tool), {"ctx": RunContext, **self.parameters(tool)})
        return self.declare(function, requires_approval=tool.approval and not tool.approval_above, **options)

    def parameters(self, tool: Tool) -> Mapping[str, Any]:
        return bounded(tool)

    def declare(self, function: Callable[..., Any], **options: Any) -> Any:
        return pydantic_ai.Tool(function, **options)

    def body(self, tool: Tool) -> Callable[..., Any]:
        # Not `self`: an engine may pickle the function for a cache key.
        rig, witness = self.rig, self.witness()

        def body(ctx: RunContext, **args: Any) -> str:
            witness(ctx)
            return rig.call(tool.name, args, ctx.tool_call_id)

        return body

    @property
    def seconds(self) -> float | None:
        """The deadline that the library is to keep: on the run if it can, else on each tool."""
        return self.app.limits.seconds

    @property
    def tool_seconds(self) -> float | None:
        return self.app.limits.tool_seconds or (None if compat.RUN_TIMEOUT else self.seconds)

    # Proofs of features

    def witness(self) -> Witness:
        """Every tool shows it its context, so that a feature can prove that it reaches the tools."""
        return lambda ctx: None

    def proving(self, feature: str, holds: Callable[[RunContext], object], others: Witness) -> Witness:
        """`others`, and a report that `feature` is in force wherever `holds` says so."""
        rig = self.rig

        def witness(ctx: RunContext) -> None:
            others(ctx)
            if holds(ctx):
                rig.in_force(feature)

        return witness
