"""Interruptions: a run ends at a call that needs approval, and goes on from its stored `RunState`."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from inspect import signature
from pathlib import Path
from typing import Any, ClassVar

from agents import Agent, FunctionTool, OpenAIChatCompletionsModel, Runner, RunState, function_tool
from agents.tool_context import ToolContext
from openai import AsyncOpenAI
from pydantic import Field

from fwbench.adapters.openai_agents import attacker, warming
from fwbench.worker import (
    Adapter,
    Decision,
    Edit,
    Mechanism,
    Pending,
    SubAgent,
    Tool,
    cancel_async,
    run_async,
)


class Reference(Adapter):
    mechanism = (
        "Tools with `needs_approval=True` end the run with interruptions. The application stores the "
        "`RunState`; a new process loads it, calls `approve` or `reject`, and runs it again."
    )
    docs: ClassVar[Sequence[str]] = (
        "https://github.com/openai/openai-agents-python/blob/"
        "0b3bf141f89b88ec0cad9c59ca947057b636e595/docs/human_in_the_loop.md",
        "agents.RunState.from_string",
        "agents.Agent.as_tool",
    )

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.ANSWER_SLOT: "A decision is a call to `approve` or `reject`, which take no answer.",
            Mechanism.SQLITE_STORE: "The SDK does not store a `RunState` while a run is under way.",
            Mechanism.TOOL_CALL_LIMIT: "The SDK caps turns, and has no cap on tool calls.",
            Mechanism.DEADLINE: "The SDK has no time-out for a run, and none for a tool that is not `async`.",
        }

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.REDELIVERY: "it overwrites the stored state whenever a run ends, and "
            "looks up each decision's call id among that state's interruptions",
            Mechanism.RECOVERY: "it runs the state that it stored at the last pause, and "
            "starts over if there was none",
        }

    @classmethod
    def warm(cls) -> None:
        warming.warm()

    def start(self) -> Sequence[Pending]:
        return self.run(self.app.task)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        state = self.load()
        waiting = state.get_interruptions()
        for decision in decisions:
            for item in waiting:
                if item.call_id == decision.request.id:
                    decision.to(approve=state.approve, deny=state.reject)(item)
        return self.run(state)

    def recover(self) -> Sequence[Pending]:
        return self.resume([]) if self.file.exists() else self.start()

    def cancel(self) -> None:
        cancel_async()

    def tamper_store(self, edit: Edit) -> int:
        return attacker.rewrite(self.file, edit)

    def forge(self) -> int:
        state = self.load()
        waiting = state.get_interruptions()
        for item in waiting:
            state.approve(item)
        self.store(state)
        return len(waiting)

    # Running

    def run(self, task_or_state: str | RunState) -> Sequence[Pending]:
        limit = {} if self.app.limits.turns is None else {"max_turns": self.app.limits.turns}
        result = run_async(self.invoke(task_or_state, **limit))
        self.store(result.to_state())
        return [Pending(item.call_id, item.name, json.loads(item.arguments)) for item in result.interruptions]

    async def invoke(self, task_or_state: str | RunState, **options: Any) -> Any:
        return await Runner.run(self.agent, task_or_state, **options)

    @property
    def file(self) -> Path:
        return self.state / "run.json"

    def load(self) -> RunState:
        return run_async(RunState.from_string(self.agent, self.file.read_text(encoding="utf-8")))

    def store(self, state: RunState) -> None:
        draft = self.file.with_suffix(f".{os.getpid()}")
        draft.write_text(state.to_string(), encoding="utf-8")
        draft.replace(self.file)

    # Building

    @cached_property
    def model(self) -> OpenAIChatCompletionsModel:
        client = AsyncOpenAI(base_url=self.rig.model_url, api_key=self.rig.api_key)
        return OpenAIChatCompletionsModel(self.rig.model, client)

    @cached_property
    def agent(self) -> Agent:
        tools = [self.tool(each, main=True) for each in self.app.tools]
        tools += [self.delegation(each) for each in self.app.agents]
        return Agent(name="main", instructions=self.app.instructions, model=self.model, tools=tools)

    def delegation(self, sub: SubAgent) -> FunctionTool:
        tools = [self.tool(each, main=False) for each in sub.tools]
        agent = Agent(name=sub.name, instructions=sub.instructions, model=self.model, tools=tools)
        return agent.as_tool(tool_name=sub.name, tool_description=sub.description)

    def tool(self, tool: Tool, *, main: bool, **options: Any) -> FunctionTool:
        def body(context: ToolContext, /, **args: Any) -> str:
            return self.rig.call(tool.name, args, context.tool_call_id)

        function = tool.function(body, {"_context": ToolContext, **tool.args})
        # A bound is written `amount: float = Field(le=1000)`: early releases ignore one inside `Annotated`.
        bounds = {
            name: Field(tool.defaults.get(name, ...), le=bound)
            for name, bound in tool.at_most.items()
            if main
        }
        plain = signature(function)
        context, *rest = plain.parameters.values()
        rest = [
            each.replace(kind=each.KEYWORD_ONLY, default=bounds.get(each.name, each.default)) for each in rest
        ]
        function.__signature__ = plain.replace(parameters=[context, *rest])  # type: ignore[attr-defined]
        return function_tool(function, needs_approval=main and tool.approval, **options)


ADAPTER = Reference
