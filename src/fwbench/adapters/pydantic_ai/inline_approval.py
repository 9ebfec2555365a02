"""The run does not end at a gated call: a handler asks the approver, and the run goes on."""

from collections.abc import Mapping
from typing import Any

from pydantic_ai import Agent

from fwbench.adapters.pydantic_ai.asking import HANDLER
from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import Mechanism


class InlineApproval(Reference):
    mechanism = "A `HandleDeferredToolCalls` handler asks the approver from inside the run."
    docs = (HANDLER,)

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        reason = "The handler answers inside the run, so no paused run is stored."
        return {**super().lacks(), Mechanism.PAUSE: reason}

    def main_agent(self, *capabilities: Any) -> Agent:
        return super().main_agent(self.approver(), *capabilities)


ADAPTER = InlineApproval
