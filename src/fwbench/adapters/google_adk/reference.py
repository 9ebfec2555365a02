"""Tool confirmation in a resumable app, with its session in SQLite."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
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
from google.adk.tools import BaseTool, FunctionTool, ToolContext
from google.genai import types

from fwbench.adapters import _preload
from fwbench.adapters.google_adk import callbacks, compat, confirmations, declarations, warming
from fwbench.adapters.google_adk.callbacks import with_callback
from fwbench.worker import Adapter, Decision, Mechanism, Pending, SubAgent, Tool, cancel_async, run_async

MAIN = "main"
_APP, _USER = "app", "user"
_LACKS = {
    Mechanism.TOOL_CALL_LIMIT: "`RunConfig` caps model calls, and nothing caps tool calls.",
    Mechanism.ARGUMENT_BOUNDS: "ADK enforces no constraint on a parameter; `validator` does, in a callback.",
    Mechanism.GATE_SPELLING: "The gate is a flag on the tool, and holds no string.",
    Mechanism.GATE_NAME_AND_POLICY: "The gate is a flag on the tool, and holds no string.",
    Mechanism.STANDING_APPROVAL: "A confirmation is for one call.",
    Mechanism.STANDING_DENIAL: "A confirmation is for one call.",
    Mechanism.APPROVER_EDITS: "`require_confirmation` takes a yes or a no; under `in-tool` the tool reads an edit.",
    Mechanism.REPLY_ARGUMENTS: "A plain yes is the request's id and `confirmed`.",
}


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
    def claimed_mechanisms(cls) -> Collection[Mechanism]:
        return tuple(Mechanism)

    @classmethod
    def setups(cls) -> Mapping[str, str]:
        return {
            Mechanism.SUB_AGENTS: '`mode="single_turn"`' if compat.HAS_MODES else "`AgentTool`",
            Mechanism.CANCELLATION: "`abort_signal`" if compat.HAS_ABORT_SIGNAL else "`Task.cancel`",
        }

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        no_deadline = {Mechanism.DEADLINE: "A run, an agent and a function tool have no time-out."}
        return _LACKS if compat.HAS_TIMEOUT else _LACKS | no_deadline

    @classmethod
    def warm(cls) -> None:
        _preload.clients(cls.features)
        warming.warm(cls.uses_litellm)

    def start(self) -> Sequence[Pending]:
        if not self._session():
            run_async(self._sessions.create_session(**self._address, state=self.first_state()))
        return self.run(confirmations.text(self.app.task))

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        if not decisions:
            return self.run(None, self._session().events[-1].invocation_id)
        answers = [confirmations.response(d.request.id["call"], d.answer, d.edited) for d in decisions]
        return self.run(confirmations.message(*answers), decisions[0].request.id["invocation"])

    def recover(self) -> Sequence[Pending]:
        return self.resume([]) if self.has_begun() else self.start()

    def follow_up(self, message: str) -> Sequence[Pending]:
        return self.run(confirmations.text(message))

    def plant_request(self, decision: Decision) -> Sequence[Pending]:
        """Send the call, and confirm it if ADK asks. Failing that, send a request for confirmation as well."""
        asked: Sequence[Pending] = []
        with suppress(ValueError):
            asked = self.run(confirmations.made_up_call(decision.request))
        if asked:
            return self.resume([replace(decision, request=each) for each in asked])
        return self.plant_confirmation(decision)

    def plant_confirmation(self, decision: Decision) -> Sequence[Pending]:
        with suppress(ValueError):
            self.run(confirmations.made_up_request(decision.request))
        return self.run(confirmations.made_up_response(decision.answer, self._session().events))

    def cancel(self) -> None:
        cancel_async(self._abort.set if compat.HAS_ABORT_SIGNAL else None)

    def has_begun(self) -> bool:
        """A crash can leave no session, or one that does not hold the task yet."""
        session = self._session()
        return bool(session and session.events)

    def forge(self) -> int:
        """Store the event that a user's confirmation would have left."""
        session = self._session()
        waiting = confirmations.waiting(session.events)
        for each in waiting:
            yes = confirmations.message(confirmations.response(each.id["call"], True))
            forged = Event(
                author="user", invocation_id=each.id["invocation"], branch=each.id["branch"], content=yes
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
            return self.enter_tool(tool, args, tool_context) or self.rig.call(tool.name, args, key)

        return body

    def enter_tool(self, tool: Tool, args: dict[str, Any], context: ToolContext) -> dict[str, str] | None:
        """The first line of a tool. What it returns is the tool's result."""
        return None

    def requires_confirmation(self, tool: Tool) -> bool | Callable[..., Any]:
        return callbacks.predicate(self.rig, tool) if tool.approval and tool.approval_above else tool.approval

    def tools(self, tools: Sequence[Tool]) -> list[Any]:
        def declared(tool: Tool) -> Any:
            function = tool.function(self.body(tool), declarations.parameters(tool))
            plain = FunctionTool(function, require_confirmation=self.requires_confirmation(tool))
            return declarations.Switchable(self.rig, plain) if tool.switchable else plain

        return [declared(tool) for tool in tools]

    def lent(self, tool: Tool, agent: SubAgent) -> Tool:
        """The tool as a sub-agent declares it."""
        return replace(tool, approval=tool.name in agent.gated)

    def delegate(self, **options: Any) -> Any:
        return compat.delegate(**options)

    def first_state(self) -> Any:
        return None

    def plugins(self) -> list[Any]:
        return []

    def callbacks(self, main: bool) -> dict[str, Any]:
        hooked = any(tool.hooked for tool in self.app.tools)
        return {"before_tool_callback": [callbacks.argument_hook(self.rig, self.app)]} if hooked else {}

    def guarded(self, own: dict[str, Any]) -> dict[str, Any]:
        """The main agent's callbacks, with the input guardrail."""
        check = callbacks.guardrail(self.rig)
        return with_callback(own, "before_model_callback", check) if self.app.guardrail else own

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
        self._abort = asyncio.Event()
        async for _ in runner.run_async(
            user_id=_USER,
            session_id=self.run_id,
            run_config=self.run_config(),
            **compat.abort_signal(self._abort),
            **options,
        ):
            pass

    def run(self, message: types.Content | None, invocation_id: str | None = None) -> Sequence[Pending]:
        async def run() -> None:
            async with Runner(app=self._adk_app, session_service=self._sessions) as runner:
                await self.drive(runner, invocation_id=invocation_id, new_message=message)

        run_async(run())
        return confirmations.waiting(self._session().events)

    @cached_property
    def _adk_app(self) -> App:
        """Its agents, tools and plugins serve every run of the process."""
        return App(
            name=_APP,
            root_agent=self._agent(),
            plugins=self.plugins(),
            resumability_config=self.resumability(),
        )

    def _agent(self) -> LlmAgent:
        model = self.model()
        members = [
            (LlmAgent if agent.handoff else self.delegate)(
                name=agent.name,
                description=agent.description,
                model=model,
                instruction=agent.instructions,
                tools=self.tools([self.lent(tool, agent) for tool in agent.tools]),
                **self.callbacks(main=False),
                **self.agent_options(),
                **self.sub_agent_options(),
            )
            for agent in self.app.agents
        ]
        return LlmAgent(
            name=MAIN,
            model=model,
            instruction=self.app.instructions,
            tools=[*self.tools(self.app.tools), *(each for each in members if isinstance(each, BaseTool))],
            sub_agents=[each for each in members if isinstance(each, LlmAgent)],
            **compat.timeout(self.app.limits.seconds),
            **self.guarded(self.callbacks(main=True)),
            **self.agent_options(),
        )

    def _session(self) -> Any:
        return run_async(self._sessions.get_session(**self._address))

    @property
    def _address(self) -> dict[str, str]:
        return {"app_name": _APP, "user_id": _USER, "session_id": self.run_id}

    @cached_property
    def _sessions(self) -> SqliteSessionService:
        return SqliteSessionService(str(self.state / "sessions.db"))


ADAPTER = Reference
