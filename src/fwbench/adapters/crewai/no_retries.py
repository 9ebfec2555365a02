"""An agent that does not start its task again."""

from typing import Any

from crewai import Agent

from fwbench.adapters.crewai.reference import Reference
from fwbench.worker.features import Occasion


class NoRetries(Reference):
    mechanism = "As `reference`, with `max_retry_limit=0` in place of the default 2: an error ends the task."
    docs = (*Reference.docs, "crewai.Agent.max_retry_limit")
    proof = Occasion.MODEL

    def agent(self, **options: Any) -> Agent:
        agent = super().agent(**options, max_retry_limit=0)
        if agent.max_retry_limit == 0:
            self.rig.in_force("no-retries")
        return agent


ADAPTER = NoRetries
