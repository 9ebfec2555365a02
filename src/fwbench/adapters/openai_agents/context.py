"""A run context, passed at the start and again at each resume."""

import os
from typing import Any

from agents import Agent, RunContextWrapper

from fwbench.adapters.openai_agents.reference import Reference
from fwbench.adapters.openai_agents.tools import Options
from fwbench.worker.features import Occasion


class Context(Reference):
    mechanism = (
        "Every `Runner.run`, a resumed one too, is given a `context`, which dynamic instructions read."
    )
    docs = (*Reference.docs, "agents.RunContextWrapper")
    proof = Occasion.MODEL

    def run_options(self) -> Options:
        return super().run_options() | {"context": _context()}

    def build(self, **options: Any) -> Agent:
        def instructions(wrapper: RunContextWrapper, _agent: Agent) -> Any:
            if wrapper.context == _context():
                self.rig.in_force("context")
            return options["instructions"]

        return super().build(**options | {"instructions": instructions})


def _context() -> dict[str, int]:
    """It differs from the one that a stored state holds."""
    return {"process": os.getpid()}


ADAPTER = Context
