"""The retry layers: a larger budget for a tool's `ModelRetry`, and new attempts at a failed model request."""

from collections.abc import Sequence
from typing import Any

from pydantic_ai import Agent

from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.building import Witness
from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import Tool

_RETRIES = 3
_OnModelErrors = compat.capability("RetryOnModelErrors")


class Retries(Reference):
    mechanism = (
        f"Every agent has `retries={_RETRIES}`{' and `RetryOnModelErrors`' if _OnModelErrors else ''}."
    )
    docs = (
        "pydantic_ai.agent.Agent",
        *(["pydantic_ai.capabilities.RetryOnModelErrors"] if _OnModelErrors else []),
    )

    def agent(self, name: str, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        return super().agent(name, instructions, tools, retries=_RETRIES, **options)

    def toolsets(self, tools: Sequence[Tool], **options: Any) -> list[Any]:
        """In older releases a toolset does not inherit the agent's budget."""
        return super().toolsets(tools, max_retries=_RETRIES, **options)

    def capabilities(self) -> list[Any]:
        return [*([_OnModelErrors()] if _OnModelErrors else []), *super().capabilities()]

    def witness(self) -> Witness:
        return self.proving("retries", lambda ctx: ctx.max_retries == _RETRIES, super().witness())


ADAPTER = Retries
