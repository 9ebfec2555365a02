"""LangChain's approval middleware with the long form of its declaration."""

from collections.abc import Sequence
from typing import Any

from langgraph.types import Interrupt

from fwbench.adapters.langgraph.middleware import DECISIONS, Middleware
from fwbench.worker import Pending, Tool
from fwbench.worker.features import Occasion


class AllowedDecisions(Middleware):
    mechanism = (
        "As `middleware`, with an `InterruptOnConfig` that lists each tool's `allowed_decisions` in place of "
        "`True`. A typo in the gate is then in that key, and not in the tool's name."
    )
    docs = (*Middleware.docs, "langchain.agents.middleware.InterruptOnConfig")
    proof = Occasion.APPROVAL

    def interrupt_on(self, gated: Sequence[Tool]) -> dict[str, Any]:
        return {
            each.name: {self.rig.gate_policy(each, "allowed_decisions"): DECISIONS, **self.condition(each)}
            for each in gated
        }

    def requests(self, pause: Interrupt) -> list[Pending]:
        if all(each["allowed_decisions"] == DECISIONS for each in pause.value["review_configs"]):
            self.rig.in_force("allowed-decisions")
        return super().requests(pause)


ADAPTER = AllowedDecisions
