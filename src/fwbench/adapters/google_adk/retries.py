"""The retry policy of a node, on every agent."""

from typing import Any

from google.adk.workflow import RetryConfig

from fwbench.adapters.google_adk.probe import Probe
from fwbench.adapters.google_adk.reference import Reference
from fwbench.worker.client import ServiceDown

_RETRIED = [ConnectionError, ServiceDown]
"""By default a timed-out attempt is retried too, and `timeout` is then no deadline for the run. Early releases do
not match a subclass, so the one that tools raise is named as well."""


class Retries(Reference):
    mechanism = (
        "The reference, with a `RetryConfig` on every agent: three attempts after a `ConnectionError`."
    )
    docs = (*Reference.docs, "google.adk.workflow.RetryConfig")

    def agent_options(self) -> dict[str, Any]:
        retry = RetryConfig(max_attempts=3, initial_delay=0.1, exceptions=_RETRIED)
        return {**super().agent_options(), "retry_config": retry}

    def plugins(self) -> list[Any]:
        return [*super().plugins(), Probe(self.rig, "retries", agent=lambda agent: agent.retry_config)]


ADAPTER = Retries
