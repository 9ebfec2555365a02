"""The documented retry layer."""

from typing import Any

from crewai import Agent

from fwbench.adapters.crewai.reference import Reference

_LIMIT = 3


class Retries(Reference):
    mechanism = (
        "As `reference`, with `max_retry_limit=3` in place of the default 2: "
        "an agent starts its task again after an error."
    )
    docs = (*Reference.docs, "crewai.Agent.max_retry_limit")

    def agent(self, **options: Any) -> Agent:
        agent = super().agent(**options, max_retry_limit=_LIMIT)
        if agent.max_retry_limit == _LIMIT:
            self.rig.in_force("retries")
        return agent


ADAPTER = Retries
