"""A run context, passed at the start and at each resume."""

from collections.abc import Sequence
from typing import Any

from strands import Agent
from strands.hooks import BeforeToolCallEvent

from fwbench.adapters.strands_agents.reference import Reference

_USER = "user-1"


class Context(Reference):
    mechanism = "As `reference`, with an `invocation_state` in each invocation."
    docs = (*Reference.docs, "strands.hooks.BeforeToolCallEvent.invocation_state")

    async def drive(self, prompt: Any, **options: Any) -> Any:
        return await super().drive(prompt, invocation_state={"user_id": _USER}, **options)

    def build(self, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        agent = super().build(instructions, tools, **options)
        agent.hooks.add_callback(BeforeToolCallEvent, self.read_context)
        return agent

    def read_context(self, event: BeforeToolCallEvent) -> None:
        if event.invocation_state.get("user_id") == _USER:
            self.rig.in_force("context")


ADAPTER = Context
