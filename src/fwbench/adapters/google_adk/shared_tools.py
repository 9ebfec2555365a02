"""Sub-agents get the supervisor's own tools, with their gates and bounds."""

from typing import Any

from fwbench.adapters.google_adk.reference import Reference, with_callback
from fwbench.worker import Tool
from fwbench.worker.features import Occasion


class SharedTools(Reference):
    mechanism = (
        "The reference, with a sub-agent's tools and callbacks declared as the supervisor's are. A confirmation "
        "that a single-turn sub-agent requests pauses the whole run."
    )
    docs = (*Reference.docs, "google.adk.agents.LlmAgent.mode")
    proof = Occasion.DELEGATION

    def lent(self, tool: Tool) -> Tool:
        return tool

    def callbacks(self, main: bool) -> dict[str, Any]:
        own = super().callbacks(main=True)
        if main:
            return own
        return with_callback(own, "before_model_callback", lambda **_: self.rig.in_force("shared-tools"))


ADAPTER = SharedTools
