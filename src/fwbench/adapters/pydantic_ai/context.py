"""Dependencies: an object of the application that every run is given, and that tools read from their context."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_ai import Agent

from fwbench.adapters.pydantic_ai.building import Witness
from fwbench.adapters.pydantic_ai.reference import Reference


@dataclass
class Session:
    id: str


class Context(Reference):
    mechanism = "The first run and each later one get `deps=`, which delegation hands on to sub-agents."
    docs = ("pydantic_ai.tools.RunContext.deps",)

    def agent(self, name: str, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        return super().agent(name, instructions, tools, deps_type=Session, **options)

    def run_options(self, stored: bytes | None, approvals: Mapping[str, Any] | None) -> dict[str, Any]:
        return {**super().run_options(stored, approvals), "deps": Session(self.run_id)}

    def witness(self) -> Witness:
        session = Session(self.run_id)
        return self.proving("context", lambda ctx: ctx.deps == session, super().witness())


ADAPTER = Context
