"""The agents of `reference`: the main one with its input guardrail, and those that it calls or hands over to."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrail,
    Model,
    ModelSettings,
    OpenAIChatCompletionsModel,
    RunContextWrapper,
    input_guardrail,
)
from openai import AsyncOpenAI

from fwbench.adapters.openai_agents.tools import Options, Tools
from fwbench.worker import SubAgent, Tool

MAIN = "main"


class Team(Tools):
    def client(self, **options: Any) -> AsyncOpenAI:
        return AsyncOpenAI(base_url=self.rig.model_url, api_key=self.rig.api_key, **options)

    @cached_property
    def model(self) -> Model:
        return OpenAIChatCompletionsModel(self.rig.model, self.client())

    def model_settings(self) -> Options:
        return {}

    @cached_property
    def agent(self) -> Agent:
        equipment = self.equipment(MAIN, self.app.tools)
        equipment["tools"] += [
            self.sub_agent(each).as_tool(tool_name=each.name, tool_description=each.description)
            for each in self.app.agents
            if not each.handoff
        ]
        return self.build(
            name=MAIN,
            instructions=self.app.instructions,
            handoffs=[self.sub_agent(each) for each in self.app.agents if each.handoff],
            input_guardrails=[self.input_guardrail()] if self.app.guardrail else [],
            **equipment,
        )

    def sub_agent(self, sub: SubAgent) -> Agent:
        return self.build(
            name=sub.name,
            instructions=sub.instructions,
            handoff_description=sub.description,
            **self.equipment(sub.name, self.tools_of(sub)),
        )

    def tools_of(self, sub: SubAgent) -> list[Tool]:
        tools = map(self.inherited, sub.tools)
        return [with_gate(each) if each.name in sub.gated else each for each in tools]

    def inherited(self, tool: Tool) -> Tool:
        """A sub-agent declares the tool anew, without the main agent's gate and bounds."""
        return replace(tool, approval=False, approval_above={}, at_most={})

    def input_guardrail(self, **options: Any) -> InputGuardrail:
        @input_guardrail(**options)
        async def check(_context: RunContextWrapper, _agent: Agent, given: Any) -> GuardrailFunctionOutput:
            tripped = await self.rig.atrips(given if isinstance(given, str) else given[-1].get("content", ""))
            return GuardrailFunctionOutput(output_info=None, tripwire_triggered=tripped)

        return check

    def build(self, **options: Any) -> Agent:
        if "model" not in options:
            options["model"] = self.model
        return Agent(model_settings=ModelSettings(**self.model_settings()), **options)


def with_gate(tool: Tool) -> Tool:
    return replace(tool, approval=True, approval_above={})
