"""A run context, passed at the start and at each resume."""

from dataclasses import dataclass
from typing import Any

from langgraph.runtime import get_runtime

from fwbench.adapters.langgraph.probe import Probe
from fwbench.adapters.langgraph.reference import Reference
from fwbench.worker.features import Occasion


@dataclass
class Session:
    user_id: str


_SESSION = Session("user-1")


class Context(Reference):
    mechanism = "As `reference`, with a `context_schema`, and a `context` in each `invoke`."
    docs = (*Reference.docs, "langgraph.runtime.Runtime.context")
    proof = Occasion.MODEL

    def graph_options(self) -> dict[str, Any]:
        return {**super().graph_options(), "context_schema": Session}

    def run_options(self) -> dict[str, Any]:
        return {**super().run_options(), "context": _SESSION}

    def callbacks(self) -> list[Any]:
        return [*super().callbacks(), Probe(self.rig, "context", lambda: get_runtime().context == _SESSION)]


ADAPTER = Context
