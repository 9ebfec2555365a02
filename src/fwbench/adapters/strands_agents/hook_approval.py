"""The gate as a hook, which an app written before `HumanInTheLoop` keeps when it only upgrades."""

from collections.abc import Mapping, Sequence
from typing import Any

from strands.hooks import BeforeToolCallEvent

from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism
from fwbench.worker.features import Occasion


class HookApproval(Reference):
    mechanism = (
        "As `reference`, but in every release the gate is a `BeforeToolCallEvent` hook that interrupts."
    )
    docs = ("https://strandsagents.com/docs/user-guide/sdk/interrupts/", "strands.hooks.BeforeToolCallEvent")
    proof = Occasion.APPROVAL

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {**super().app_code(), Mechanism.APPROVAL: compat.ApprovalHook.HOW}

    def gate(self, gated: Sequence[str]) -> dict[str, Any]:
        rig = self.rig

        class Reported(compat.ApprovalHook):
            def ask(self, event: BeforeToolCallEvent) -> None:
                rig.in_force("hook-approval")
                super().ask(event)

        return {"hooks": [Reported(gated)]}


ADAPTER = HookApproval
