"""The gate as a hook, which an app written before `HumanInTheLoop` keeps when it only upgrades."""

from collections.abc import Mapping, Sequence
from typing import Any

from fwbench.adapters._reasons import without
from fwbench.adapters.strands_agents import gates
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Tool
from fwbench.worker.features import Occasion


class HookApproval(Reference):
    mechanism = (
        "As `reference`, but in every release the gate is a `BeforeToolCallEvent` hook that interrupts."
    )
    docs = ("https://strandsagents.com/docs/user-guide/sdk/interrupts/", "strands.hooks.BeforeToolCallEvent")
    proof = Occasion.APPROVAL

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return without(super().lacks(), Mechanism.GATE_SPELLING, Mechanism.APPROVAL_PREDICATE)

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {**super().app_code(), **gates.ApprovalHook.APP_CODE}

    def gate(self, tools: Sequence[Tool]) -> list[Any]:
        class Reported(gates.ApprovalHook):
            def ask(self, event: Any) -> None:
                self.rig.in_force("hook-approval")
                super().ask(event)

        return [Reported(self.rig, tools)]


ADAPTER = HookApproval
