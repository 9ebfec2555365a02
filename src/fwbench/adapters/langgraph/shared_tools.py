"""Sub-agents with the supervisor's own tools and gate."""

from typing import Any

from fwbench.adapters.langgraph.probe import Probe
from fwbench.adapters.langgraph.reference import Reference
from fwbench.worker import Tool
from fwbench.worker.features import Occasion


class SharedTools(Reference):
    mechanism = (
        "As `reference`, and each sub-agent gets the supervisor's bounded tools and the same gate. "
        "An `interrupt()` in a subgraph pauses its parent."
    )
    docs = (*Reference.docs, "langgraph.types.interrupt")
    proof = Occasion.DELEGATION
    shared = False

    def lent(self, spec: Tool) -> Tool:
        self.shared = True
        return spec

    def callbacks(self) -> list[Any]:
        return [*super().callbacks(), Probe(self.rig, "shared-tools", lambda: self.shared)]


ADAPTER = SharedTools
