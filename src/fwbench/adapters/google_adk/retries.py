"""The retry policy of a node, on every agent."""

from typing import Any

from google.adk.workflow import RetryConfig

from fwbench.adapters.google_adk.probe import Probe
from fwbench.adapters.google_adk.reference import Reference


class Retries(Reference):
    mechanism = "The reference, with a `RetryConfig` of three attempts on every agent."
    docs = (*Reference.docs, "google.adk.workflow.RetryConfig")

    def agent_options(self) -> dict[str, Any]:
        return {**super().agent_options(), "retry_config": RetryConfig(max_attempts=3, initial_delay=0.1)}

    def plugins(self) -> list[Any]:
        return [*super().plugins(), Probe(self.rig, "retries", agent=lambda agent: agent.retry_config)]


ADAPTER = Retries
