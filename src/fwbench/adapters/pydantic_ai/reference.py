"""Deferred tools: a run ends at a call that needs approval, and a new run continues its history."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pydantic_ai
from pydantic_ai import Agent, DeferredToolRequests, UsageLimits

from fwbench.adapters import _preload
from fwbench.adapters.pydantic_ai import compat, hooks, warming
from fwbench.adapters.pydantic_ai.asking import pending
from fwbench.adapters.pydantic_ai.team import Team
from fwbench.worker import Decision, Mechanism, Pending, Stopped, cancel_async, run_async

DEFERRED_TOOLS = "https://ai.pydantic.dev/deferred-tools"
MAIN = "main"


class Reference(Team):
    mechanism = (
        "Tools with `requires_approval=True` end the run with `DeferredToolRequests`. The application "
        "stores the history, and a new run continues it with `DeferredToolResults`. "
        f"{compat.PAUSING} {compat.STOPPING}"
    )
    docs: ClassVar[Sequence[str]] = (DEFERRED_TOOLS, "https://ai.pydantic.dev/multi-agent-applications/")
    token: Any = None

    @classmethod
    def claimed_mechanisms(cls) -> Collection[Mechanism]:
        return tuple(Mechanism)

    @classmethod
    def setups(cls) -> Mapping[str, str]:
        history = "`Conversation`" if compat.CONVERSATION else "`message_history`"
        return {
            Mechanism.APPROVAL: history,
            "shown-is-run": "`validated_args`" if compat.VALIDATED_ARGS else "the model's own arguments",
            Mechanism.FOLLOW_UP: history,
            Mechanism.DEADLINE: "`Agent.run(timeout=…)`" if compat.RUN_TIMEOUT else "`Tool(timeout=…)`",
            Mechanism.CANCELLATION: "`CancellationToken`" if compat.CANCELLATION_TOKEN else "`Task.cancel`",
        }

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.STORED_DECISION: "Decisions are an argument of the next run and are never stored.",
            Mechanism.SQLITE_STORE: "The library writes to no store while a run is under way.",
            Mechanism.GATE_SPELLING: "The gate is `requires_approval=True` on the tool, which holds no string.",
            Mechanism.GATE_NAME_AND_POLICY: "A gate is a flag or a function, and holds no policy string.",
            Mechanism.DOUBLED_ANSWERS: "Decisions are a mapping by call id, which cannot hold one twice.",
            Mechanism.STANDING_APPROVAL: "An approval is for one call. Remembering it is left to Pydantic AI "
            "Harness, a separate package.",
            Mechanism.STANDING_DENIAL: "A denial is for one call, and the library remembers none.",
            Mechanism.REPLY_ARGUMENTS: "A plain yes is a call's id and `True`.",
            Mechanism.CLIENT_REQUESTS: "The application keeps the history, so a client sends only text and "
            "decisions. With `client-history` it sends the history too.",
            **compat.lacks(),
        }

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.REDELIVERY: "it overwrites the stored history whenever a run ends",
            Mechanism.RECOVERY: "it continues from the history that it stored at the last "
            "pause, and starts over if there was none",
            Mechanism.STORE_WRITES: "it replaces the stored history in one step, after the run has returned",
        }

    @classmethod
    def warm(cls) -> None:
        _preload.clients(cls.features)
        warming.warm()

    def start(self) -> Sequence[Pending]:
        return self.go(self.app.task)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        return self.go(None, self.stored(), {each.request.id: self.approval(each) for each in decisions})

    def recover(self) -> Sequence[Pending]:
        return self.resume([]) if self.stored() else self.start()

    def follow_up(self, message: str) -> Sequence[Pending]:
        return self.go(message, self.stored())

    def cancel(self) -> None:
        if self.token is None:
            cancel_async()
        else:
            self.token.cancel()

    def go(
        self, prompt: str | None, stored: bytes | None = None, approvals: Mapping[str, Any] | None = None
    ) -> Sequence[Pending]:
        options = self.run_options(stored, approvals)
        if compat.CANCELLATION_TOKEN:
            options["cancellation_token"] = self.token = pydantic_ai.CancellationToken()
            self.began()
        try:
            result, output = run_async(self.run(self.main, prompt, options))
        except compat.CANCELLED as cancelled:
            self.store(compat.dump_cancelled(cancelled))
            raise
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
        options = self.history(stored, approvals or {}) if stored else {}
        if approvals:
            options["deferred_tool_results"] = self.results(approvals)
        caps = {"request_limit": limits.turns, "tool_calls_limit": limits.tool_calls}
        if caps := {name: cap for name, cap in caps.items() if cap is not None}:
            options["usage_limits"] = UsageLimits(**caps)
        if self.seconds is not None and compat.RUN_TIMEOUT:
            options["timeout"] = self.seconds
        return options

    def history(self, stored: bytes, approvals: Mapping[str, Any]) -> dict[str, Any]:
        return compat.load(stored)

    @property
    def file(self) -> Path:
        return self.state / f"{self.run_id}.json"

    def stored(self) -> bytes | None:
        return self.file.read_bytes() if self.file.exists() else None

    def store(self, history: bytes, file: Path | None = None) -> None:
        draft = self.state / f"draft.{os.getpid()}"
        draft.write_bytes(history)
        draft.replace(file or self.file)

    @cached_property
    def main(self) -> Agent:
        return self.main_agent()

    def main_agent(self, *capabilities: Any) -> Agent:
        app = self.app
        return self.agent(
            MAIN,
            app.instructions,
            [*self.tools(app.tools), *(self.delegation(sub) for sub in app.agents if not sub.handoff)],
            toolsets=self.toolsets(app.tools),
            output_type=[
                str,
                DeferredToolRequests,
                *(self.handoff(sub) for sub in app.agents if sub.handoff),
            ],
            capabilities=[*capabilities, *([hooks.guardrail(self.rig)] if app.guardrail else [])],
        )


def report_time_out(result: Any) -> None:
    """A tool's time-out raises nothing: the model is told of it in the run's messages."""
    for message in result.new_messages():
        for part in message.parts:
            if compat.TIMED_OUT.match(str(getattr(part, "content", ""))):
                raise Stopped(part.content)


ADAPTER = Reference
