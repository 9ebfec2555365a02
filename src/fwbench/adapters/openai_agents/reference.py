"""Interruptions: a run ends at a call that needs approval, and goes on from its stored `RunState`."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from inspect import iscoroutinefunction, signature
from pathlib import Path
from typing import Any, ClassVar

from agents import (
    Agent,
    FunctionTool,
    Model,
    ModelSettings,
    OpenAIChatCompletionsModel,
    Runner,
    RunState,
    function_tool,
)
from agents.mcp import MCPServerStreamableHttp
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

MAIN = "main"
Options = dict[str, Any]
Body = Callable[[dict[str, Any], str], Any]
"""What a tool does, given its arguments and the call's id. It may be `async`."""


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
        decide(state, decisions)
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
        result = run_async(self.invoke(task_or_state, **self.run_options()))
        self.store(result.to_state())
        return pending(result)

    def run_options(self) -> Options:
        return {} if self.app.limits.turns is None else {"max_turns": self.app.limits.turns}

    async def invoke(self, task_or_state: str | RunState, **options: Any) -> Any:
        return await Runner.run(self.agent, task_or_state, **options)

    @property
    def file(self) -> Path:
        return self.state / "run.json"

    def load(self) -> RunState:
        return run_async(self.restore(self.file.read_text(encoding="utf-8")))

    async def restore(self, text: str) -> RunState:
        return await RunState.from_string(self.agent, text)

    def store(self, state: RunState) -> None:
        write(self.file, state.to_string())

    # Agents

    def client(self, **options: Any) -> AsyncOpenAI:
        return AsyncOpenAI(base_url=self.rig.model_url, api_key=self.rig.api_key, **options)

    @cached_property
    def model(self) -> Model:
        return OpenAIChatCompletionsModel(self.rig.model, self.client())

    def model_settings(self) -> Options:
        return {}

    @cached_property
    def agent(self) -> Agent:
        equipment = self.equipment(self.app.tools, main=True)
        equipment["tools"] += [self.delegation(each) for each in self.app.agents]
        return self.build(name=MAIN, instructions=self.app.instructions, **equipment)

    def delegation(self, sub: SubAgent) -> FunctionTool:
        agent = self.build(
            name=sub.name, instructions=sub.instructions, **self.equipment(sub.tools, main=False)
        )
        return agent.as_tool(tool_name=sub.name, tool_description=sub.description)

    def build(self, **options: Any) -> Agent:
        if "model" not in options:
            options["model"] = self.model
        return Agent(model_settings=ModelSettings(**self.model_settings()), **options)

    # Tools

    def equipment(self, tools: Sequence[Tool], *, main: bool) -> Options:
        """The arguments that give an `Agent` these tools. Only the main agent's have gates and bounds."""
        return {"tools": [self.guarded[each.name] if main else self.tool(each, main=False) for each in tools]}

    @cached_property
    def guarded(self) -> dict[str, FunctionTool]:
        return {each.name: self.tool(each, main=True) for each in self.app.tools}

    def tool(self, tool: Tool, *, main: bool, **options: Any) -> FunctionTool:
        options = self.guardrails([tool]) | options
        return function_tool(self.function(tool, main=main), needs_approval=main and tool.approval, **options)

    def mcp_server(self, **options: Any) -> MCPServerStreamableHttp:
        """Only the feature `mcp` calls it. Others add their settings here."""
        return MCPServerStreamableHttp(**options)

    def guardrails(self, tools: Sequence[Tool]) -> dict[str, list[Any]]:
        """`tool_input_guardrails` and `tool_output_guardrails`, of one function tool or of an MCP server."""
        return {}

    def function(self, tool: Tool, *, main: bool) -> Callable[..., Any]:
        body = self.body(tool)

        def blocking(context: ToolContext, /, **args: Any) -> Any:
            return body(args, context.tool_call_id)

        async def awaiting(context: ToolContext, /, **args: Any) -> Any:
            return await body(args, context.tool_call_id)

        function = tool.function(
            awaiting if iscoroutinefunction(body) else blocking, {"_context": ToolContext, **tool.args}
        )
        # A constraint is written `amount: float = Field(le=1000)`: early releases ignore one inside `Annotated`.
        fields = {
            name: Field(tool.defaults.get(name, ...), **constraints)
            for name in tool.args
            if (constraints := self.constraints(tool, name, main=main))
        }
        plain = signature(function)
        context, *rest = plain.parameters.values()
        rest = [
            each.replace(kind=each.KEYWORD_ONLY, default=fields.get(each.name, each.default)) for each in rest
        ]
        function.__signature__ = plain.replace(parameters=[context, *rest])  # type: ignore[attr-defined]
        return function

    def constraints(self, tool: Tool, arg: str, *, main: bool) -> Options:
        return {"le": tool.at_most[arg]} if main and arg in tool.at_most else {}

    def body(self, tool: Tool) -> Body:
        def body(args: dict[str, Any], key: str) -> str:
            return self.rig.call(tool.name, args, key)

        return body


def decide(state: RunState, decisions: Sequence[Decision]) -> None:
    waiting = state.get_interruptions()
    for decision in decisions:
        for item in waiting:
            if item.call_id == decision.request.id:
                decision.to(approve=state.approve, deny=state.reject)(item)


def pending(result: Any) -> list[Pending]:
    return [Pending(item.call_id, item.name, json.loads(item.arguments)) for item in result.interruptions]


def write(file: Path, text: str) -> None:
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(file)


ADAPTER = Reference
