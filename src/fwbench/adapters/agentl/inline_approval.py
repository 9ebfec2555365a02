"""The host asks the approver itself, so the run never pauses."""

from collections.abc import Mapping
from typing import Any

from agentl import ApprovalRequest
from fwbench.adapters.agentl.reference import Reference
from fwbench.worker import Mechanism


class InlineApproval(Reference):
    mechanism = "`host.approver` asks the approver and returns its answer, in place of `PENDING`."
    docs = ("docs/reference/agentl-runtime.md",)

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **super().lacks(),
            Mechanism.PAUSE: "the approver is asked inside the run, which never pauses",
        }

    def approver(self, request: ApprovalRequest) -> Any:
        return self.rig.approve(request.tool, request.args)


ADAPTER = InlineApproval
