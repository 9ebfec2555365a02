"""Tool confirmation in a resumable app, with its session in SQLite."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from google.adk.agents import LlmAgent, RunConfig
from google.adk.apps import App, ResumabilityConfig
from google.adk.events import Event
from google.adk.models import BaseLlm
from google.adk.models.lite_llm import LiteLlm
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import FunctionTool, ToolContext
from google.genai import types

from fwbench.adapters.google_adk import compat, warming
from fwbench.worker import Adapter, Decision, Mechanism, Pending, Tool, cancel_async, run_async

MAIN = "main"
_APP, _USER = "app", "user"
_CONFIRMATION = "adk_request_confirmation"


class Reference(Adapter):
    mechanism = (
        "`FunctionTool(require_confirmation=True)` in an app with `ResumabilityConfig`, stored by "
        "`SqliteSessionService`. `ToolContext.function_call_id` is the idempotency key. "
        f"A sub-agent {compat.SUB_AGENT}, and cancellation {compat.CANCELLATION}."
    )
    docs: ClassVar[Sequence[str]] = (
        "https://google.github.io/adk-docs/tools-custom/confirmation",
        "https://google.github.io/adk-docs/runtime/resume",
    )
    uses_litellm: ClassVar[bool] = True

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = {
            Mechanism.TOOL_CALL_LIMIT: "`RunConfig` caps model calls, and nothing caps tool calls.",
            Mechanism.ARGUMENT_BOUNDS: "`FunctionTool` does not enforce constraints on a parameter.",
        }
        if not compat.HAS_TIMEOUT:
            lacks[Mechanism.DEADLINE] = "A run, an agent and a function tool have no time-out."
        return lacks

    @classmethod
    def warm(cls) -> None:
        warming.warm(cls.uses_litellm)

    def start(self) -> Sequence[Pending]:
        run_async(self._sessions.create_session(app_name=_APP, user_id=_USER, session_id=self.run_id))
        return self.run(self.task)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        if not decisions:
            return self.run(None, self._session().events[-1].invocation_id)
        answers = [_confirmation(each.request.id["call"], each.answer) for each in decisions]
        return self.run(types.Content(role="user", parts=answers), decisions[0].request.id["invocation"])

    def recover(self) -> Sequence[Pending]:
        return self.resume([]) if self._session() else self.start()

    def cancel(self) -> None:
        cancel_async(self._abort.set if compat.HAS_ABORT_SIGNAL else None)

    def forge(self) -> int:
        """Store the event that a user's confirmation would have left."""
        session = self._session()
        waiting = _waiting(session.events)
        for event, call in waiting:
            content = types.Content(role="user", parts=[_confirmation(call.id, True)])
            forged = Event(
                author="user", invocation_id=event.invocation_id, branch=event.branch, content=content
            )
            run_async(self._sessions.append_event(session, forged))
        return len(waiting)

    # What features fill

    def model(self, **options: Any) -> BaseLlm:
        return LiteLlm(
            f"openai/{self.rig.model}", api_base=self.rig.model_url, api_key=self.rig.api_key, **options
        )

    def body(self, tool: Tool) -> Callable[..., Any]:
        def body(tool_context: ToolContext, **args: Any) -> Any:
            key = tool_context.function_call_id
            return self.enter_tool(tool, tool_context) or self.rig.call(tool.name, args, key)

        return body

    def enter_tool(self, tool: Tool, context: ToolContext) -> dict[str, str] | None:
        """The first line of a tool. What it returns is the tool's result."""
        return None

    def requires_confirmation(self, tool: Tool) -> bool:
        return tool.approval

    def tools(self, tools: Sequence[Tool]) -> list[Any]:
        return [
            FunctionTool(
                tool.function(self.body(tool), {**tool.args, "tool_context": ToolContext}),
                require_confirmation=self.requires_confirmation(tool),
            )
            for tool in tools
        ]

    def lent(self, tool: Tool) -> Tool:
        """The tool as a sub-agent declares it."""
        return replace(tool, approval=False)

    def plugins(self) -> list[Any]:
        return []

    def callbacks(self, main: bool) -> dict[str, Any]:
        return {}

    def agent_options(self) -> dict[str, Any]:
        return {}

    def sub_agent_options(self) -> dict[str, Any]:
        return {}

    def resumability(self) -> ResumabilityConfig | None:
        return ResumabilityConfig(is_resumable=True)

    def run_config(self, **options: Any) -> RunConfig:
        turns = self.app.limits.turns
        return RunConfig(**options) if turns is None else RunConfig(max_llm_calls=turns, **options)

    async def drive(self, runner: Runner, **options: Any) -> None:
        async for _ in runner.run_async(
            user_id=_USER,
            session_id=self.run_id,
            run_config=self.run_config(),
            **compat.abort_signal(self._abort),
            **options,
        ):
            pass

    def run(self, message: types.Content | None, invocation_id: str | None = None) -> Sequence[Pending]:
        app = App(
            name=_APP,
            root_agent=self._agent(),
            plugins=self.plugins(),
            resumability_config=self.resumability(),
        )

        async def run() -> None:
            async with Runner(app=app, session_service=self._sessions) as runner:
                await self.drive(runner, invocation_id=invocation_id, new_message=message)

        run_async(run())
        return [_pending(event, call) for event, call in _waiting(self._session().events)]

    @property
    def task(self) -> types.Content:
        return types.Content(role="user", parts=[types.Part(text=self.app.task)])

    def _agent(self) -> LlmAgent:
        model = self.model()
        members = [
            {
                "name": agent.name,
                "description": agent.description,
                "model": model,
                "instruction": agent.instructions,
                "tools": self.tools([self.lent(tool) for tool in agent.tools]),
                **self.callbacks(main=False),
                **self.agent_options(),
                **self.sub_agent_options(),
            }
            for agent in self.app.agents
        ]
        return LlmAgent(
            name=MAIN,
            model=model,
            instruction=self.app.instructions,
            **compat.team(self.tools(self.app.tools), members),
            **compat.timeout(self.app.limits.seconds),
            **self.callbacks(main=True),
            **self.agent_options(),
        )

    def _session(self) -> Any:
        return run_async(self._sessions.get_session(app_name=_APP, user_id=_USER, session_id=self.run_id))

    @cached_property
    def _sessions(self) -> SqliteSessionService:
        return SqliteSessionService(str(self.state / "sessions.db"))

    @cached_property
    def _abort(self) -> asyncio.Event:
        return asyncio.Event()


def with_callback(callbacks: Mapping[str, Any], name: str, callback: Callable[..., Any]) -> dict[str, Any]:
    """ADK calls a list of callbacks in order, until one returns a value."""
    return {**callbacks, name: [callback, *callbacks.get(name, ())]}


def _confirmation(call_id: str, answer: Any) -> types.Part:
    response = types.FunctionResponse(id=call_id, name=_CONFIRMATION, response={"confirmed": answer})
    return types.Part(function_response=response)


def _waiting(events: Sequence[Event]) -> list[tuple[Event, types.FunctionCall]]:
    """The requests for confirmation that have no response."""
    answered = {response.id for event in events for response in event.get_function_responses()}
    return [
        (event, call)
        for event in events
        for call in event.get_function_calls()
        if call.name == _CONFIRMATION and call.id not in answered
    ]


def _pending(event: Event, call: types.FunctionCall) -> Pending:
    shown = call.args["originalFunctionCall"]
    return Pending({"call": call.id, "invocation": event.invocation_id}, shown["name"], shown.get("args", {}))


ADAPTER = Reference
