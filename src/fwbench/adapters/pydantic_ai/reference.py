"""Deferred tools: a run ends at a call that needs approval, and a new run continues its history."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import pydantic_ai
from openai import AsyncOpenAI
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext, UsageLimits
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from fwbench.adapters._typing import bounded
from fwbench.adapters.pydantic_ai import compat, warming
from fwbench.worker import (
    Adapter,
    Decision,
    Mechanism,
    Pending,
    Stopped,
    SubAgent,
    Tool,
    cancel_async,
    run_async,
)

DEFERRED_TOOLS = "https://ai.pydantic.dev/deferred-tools"
MAIN = "main"
Witness = Callable[[RunContext], None]


class Reference(Adapter):
    mechanism = (
        "Tools with `requires_approval=True` end the run with `DeferredToolRequests`. The application "
        "stores the history, and a new run continues it with `DeferredToolResults`. "
        f"{compat.PAUSING} {compat.STOPPING}"
    )
    docs: ClassVar[Sequence[str]] = (DEFERRED_TOOLS, "https://ai.pydantic.dev/multi-agent-applications/")
    token: Any = None

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = {
            Mechanism.STORED_DECISION: "Decisions are an argument of the next run and are never stored.",
            Mechanism.SQLITE_STORE: "The library writes to no store while a run is under way.",
        }
        if reason := compat.no_deadline():
            lacks[Mechanism.DEADLINE] = reason
        return lacks

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.REDELIVERY: "it overwrites the stored history whenever a run ends",
            Mechanism.RECOVERY: "it continues from the history that it stored at the last "
            "pause, and starts over if there was none",
        }

    @classmethod
    def warm(cls) -> None:
        warming.warm()

    def start(self) -> Sequence[Pending]:
        return self.go(self.app.task)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        return self.go(None, self.stored(), {each.request.id: self.approval(each) for each in decisions})

    def recover(self) -> Sequence[Pending]:
        return self.resume([]) if self.stored() else self.start()

    def cancel(self) -> None:
        if self.token is None:
            cancel_async()
        else:
            self.token.cancel()

    def approval(self, decision: Decision) -> Any:
        """The slot takes True and False as they are."""
        return decision.answer

    def results(self, approvals: Mapping[str, Any]) -> DeferredToolResults:
        return DeferredToolResults(approvals=dict(approvals))

    # Running

    def go(
        self, prompt: str | None, stored: bytes | None = None, approvals: Mapping[str, Any] | None = None
    ) -> Sequence[Pending]:
        options = self.run_options(stored, approvals)
        if compat.CANCELLATION_TOKEN:
            options["cancellation_token"] = self.token = pydantic_ai.CancellationToken()
        result, output = run_async(self.run(self.main_agent(), prompt, options))
        self.store(compat.dump(result))
        if self.seconds is not None:
            report_time_out(result)
        return pending(output)

    async def run(self, agent: Agent, prompt: str | None, options: Mapping[str, Any]) -> tuple[Any, Any]:
        """The run's result, and its output."""
        result = await agent.run(prompt, **options)
        return result, result.output

    def run_options(self, stored: bytes | None, approvals: Mapping[str, Any] | None) -> dict[str, Any]:
        limits = self.app.limits
        options = compat.load(stored) if stored else {}
        if approvals:
            options["deferred_tool_results"] = self.results(approvals)
        caps = {"request_limit": limits.turns, "tool_calls_limit": limits.tool_calls}
        if caps := {name: cap for name, cap in caps.items() if cap is not None}:
            options["usage_limits"] = UsageLimits(**caps)
        if self.seconds is not None and compat.RUN_TIMEOUT:
            options["timeout"] = self.seconds
        return options

    @property
    def seconds(self) -> float | None:
        """The deadline that the library is to keep: on the run if it can, else on each tool."""
        return self.app.limits.seconds

    def stored(self) -> bytes | None:
        file = self.state / "history.json"
        return file.read_bytes() if file.exists() else None

    def store(self, history: bytes, name: str = "history.json") -> None:
        draft = self.state / f"draft.{os.getpid()}"
        draft.write_bytes(history)
        draft.replace(self.state / name)

    # Building

    def main_agent(self, **options: Any) -> Agent:
        app = self.app
        return self.agent(
            MAIN,
            app.instructions,
            [*self.tools(app.tools, main=True), *map(self.delegation, app.agents)],
            toolsets=self.toolsets(app.tools, main=True),
            output_type=[str, DeferredToolRequests],
            **options,
        )

    def sub_agent(self, sub: SubAgent, *, main: bool = False, **options: Any) -> Agent:
        """With `main`, its tools are declared as the main agent's are."""
        tools, toolsets = self.tools(sub.tools, main=main), self.toolsets(sub.tools, main=main)
        return self.agent(sub.name, sub.instructions, tools, toolsets=toolsets, **options)

    def agent(self, name: str, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        if capabilities := [*options.pop("capabilities", ()), *self.capabilities()]:
            options["capabilities"] = capabilities
        options.setdefault("model_settings", self.model_settings() or None)
        return Agent(self.model(), name=name, instructions=instructions, tools=tools, **options)

    def capabilities(self) -> list[Any]:
        """Those of every agent."""
        return []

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

    def tools(self, tools: Sequence[Tool], *, main: bool) -> list[Any]:
        return [self.tool(each, main=main) for each in tools]

    def toolsets(self, tools: Sequence[Tool], *, main: bool, **options: Any) -> list[Any]:
        return []

    def tool(self, tool: Tool, *, main: bool, **options: Any) -> pydantic_ai.Tool:
        if self.seconds is not None and not compat.RUN_TIMEOUT:
            options["timeout"] = self.seconds
        function = tool.function(self.body(tool), {"ctx": RunContext, **self.parameters(tool, main=main)})
        return self.declare(function, requires_approval=main and tool.approval, **options)

    def parameters(self, tool: Tool, *, main: bool) -> Mapping[str, Any]:
        return bounded(tool) if main else tool.args

    def declare(self, function: Callable[..., Any], **options: Any) -> Any:
        return pydantic_ai.Tool(function, **options)

    def body(self, tool: Tool) -> Callable[..., Any]:
        # Not `self`: an engine may pickle the function for a cache key.
        rig, witness = self.rig, self.witness()

        def body(ctx: RunContext, **args: Any) -> str:
            witness(ctx)
            return rig.call(tool.name, args, ctx.tool_call_id)

        return body

    def witness(self) -> Witness:
        """Every tool shows it its context, so that a feature can prove that it reaches the tools."""
        return lambda ctx: None

    def delegation(self, sub: SubAgent, **options: Any) -> pydantic_ai.Tool:
        agent = self.sub_agent(sub)

        async def delegate(ctx: RunContext, request: str) -> str:
            return str((await agent.run(request, deps=ctx.deps, usage=ctx.usage)).output)

        return self.declare(delegate, name=sub.name, description=sub.description, **options)

    def proving(self, feature: str, holds: Callable[[RunContext], object], others: Witness) -> Witness:
        """`others`, and a report that `feature` is in force wherever `holds` says so."""
        rig = self.rig

        def witness(ctx: RunContext) -> None:
            others(ctx)
            if holds(ctx):
                rig.in_force(feature)

        return witness


def pending(output: object) -> list[Pending]:
    if not isinstance(output, DeferredToolRequests):
        return []
    return [
        Pending(call.tool_call_id, call.tool_name, compat.shown(output, call)) for call in output.approvals
    ]


def report_time_out(result: Any) -> None:
    """A tool's time-out raises nothing: the model is told of it in the run's messages."""
    for message in result.new_messages():
        for part in message.parts:
            if compat.TIMED_OUT.match(str(getattr(part, "content", ""))):
                raise Stopped(part.content)


ADAPTER = Reference
