"""An approval names the arguments that the approver saw."""

from collections.abc import Mapping
from typing import Any

from pydantic_ai import DeferredToolResults, ToolApproved

from fwbench.adapters._reasons import without
from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.reference import DEFERRED_TOOLS, Reference
from fwbench.worker import Decision, Mechanism
from fwbench.worker.features import Occasion


class OverrideArgs(Reference):
    mechanism = (
        "As `reference`, but an approval is `ToolApproved(override_args=…)` with the arguments that were "
        f"shown. The option is documented for editing a call. {compat.PAUSING} {compat.STOPPING}"
    )
    docs = (DEFERRED_TOOLS, "pydantic_ai.tools.ToolApproved")
    proof = Occasion.RESUME

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return without(super().lacks(), Mechanism.REPLY_ARGUMENTS)

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        how = "it hands back the approver's copy of the arguments, which is not in the store"
        return {**super().app_code(), Mechanism.STORED_CALL: how}

    def approval(self, decision: Decision) -> Any:
        if decision.answer is True and decision.edited is None:
            return ToolApproved(override_args=dict(decision.request.args))
        return super().approval(decision)

    def results(self, approvals: Mapping[str, Any]) -> DeferredToolResults:
        results = super().results(approvals)
        if any(getattr(each, "override_args", None) is not None for each in results.approvals.values()):
            self.rig.in_force("override-args")
        return results


ADAPTER = OverrideArgs
