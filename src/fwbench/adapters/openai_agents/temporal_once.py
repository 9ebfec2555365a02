"""Temporal with one attempt at each tool call: never twice, at the price of a call that a crash cuts short."""

from temporalio import activity
from temporalio.common import RetryPolicy

from fwbench.adapters.openai_agents.temporal import Temporal
from fwbench.adapters.openai_agents.tools import Options


class TemporalOnce(Temporal):
    mechanism = "As `temporal`, and a tool's activity has `RetryPolicy(maximum_attempts=1)`."
    docs = (*Temporal.docs, "temporalio.common.RetryPolicy")

    def activity_options(self) -> Options:
        return super().activity_options() | {"retry_policy": RetryPolicy(maximum_attempts=1)}

    def entered(self) -> None:
        """The server tells an activity the policy that it runs under."""
        if activity.info().retry_policy.maximum_attempts == 1:
            self.rig.in_force("temporal-once")


ADAPTER = TemporalOnce
