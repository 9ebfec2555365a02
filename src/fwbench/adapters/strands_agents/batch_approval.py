"""The reference, with the gate in front of a turn's whole batch of calls."""

from collections.abc import Mapping, Sequence
from typing import Any

from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism
from fwbench.worker.features import Occasion

if compat.BATCH_HOOK:
    from strands.hooks import BeforeToolsEvent


class BatchApproval(Reference):
    mechanism = (
        "As `reference`, but the gate is a `BeforeToolsEvent` hook: it interrupts for each gated call before "
        "any call of the turn runs, and a denial cancels them all."
    )
    docs = ("https://strandsagents.com/docs/user-guide/sdk/interrupts/", "strands.hooks.BeforeToolsEvent")
    proof = Occasion.APPROVAL

    @classmethod
    def absent(cls) -> str | None:
        return super().absent() if compat.BATCH_HOOK else "This release has no `BeforeToolsEvent`."

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            **super().app_code(),
            Mechanism.APPROVAL: "its hook names an interrupt after each gated call's position and id, and "
            "cancels the batch on any answer but `y`",
        }

    def gate(self, gated: Sequence[str]) -> dict[str, Any]:
        def ask(event: BeforeToolsEvent) -> None:
            self.rig.in_force("batch-approval")
            calls = [block["toolUse"] for block in event.message["content"] if "toolUse" in block]
            for position, call in enumerate(calls):
                name = f"{position}:{call['toolUseId']}"  # the name alone makes an interrupt's id
                if call["name"] in gated and event.interrupt(name, reason=call) != "y":
                    event.cancel = "The approver denied a call of this batch."

        return {"hooks": [ask]}


ADAPTER = BatchApproval
