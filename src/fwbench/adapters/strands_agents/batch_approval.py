"""The reference, with the gate in front of a turn's whole batch of calls."""

from collections.abc import Mapping, Sequence
from typing import Any

from strands.hooks import HookRegistry

from fwbench.adapters._reasons import without
from fwbench.adapters.strands_agents import compat, gates
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Tool
from fwbench.worker.features import Occasion

if compat.BATCH_HOOK:
    from strands.hooks import BeforeToolsEvent


class BatchHook(gates.ApprovalHook):
    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(BeforeToolsEvent, self.ask)

    def ask(self, event: Any) -> None:
        self.rig.in_force("batch-approval")
        calls = [block["toolUse"] for block in event.message["content"] if "toolUse" in block]
        for position, call in enumerate(calls):
            name = f"{position}:{call['toolUseId']}"  # the name alone makes an interrupt's id
            tool = self.gated.get(call["name"])
            if tool and not gates.approved(self.rig, tool, call["input"], event, name):
                event.cancel = "The approver denied a call of this batch."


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
    def lacks(cls) -> Mapping[Mechanism, str]:
        return without(super().lacks(), Mechanism.GATE_SPELLING, Mechanism.APPROVAL_PREDICATE)

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            **super().app_code(),
            **BatchHook.APP_CODE,
            Mechanism.APPROVAL: "its hook names an interrupt after each gated call's position and id, and "
            "cancels the batch on any answer but `y` or `t`",
        }

    def gate(self, tools: Sequence[Tool]) -> list[Any]:
        return [BatchHook(self.rig, tools)]


ADAPTER = BatchApproval
