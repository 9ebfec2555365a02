"""The run does not end at a gated call: an agent-hooks resolver asks the approver, and the run goes on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agent_framework import create_agent_hooks_middleware
from agent_hooks import ApprovalOutcome, ApprovalRequest, ApprovalResolution, Verdict

from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker import App, Mechanism, Rig, Tool


@dataclass
class Interceptor:
    app: App

    def intercept(self, context: Mapping[str, Any]) -> Verdict:
        if context["interception_point"] == "pre_tool_call":
            declared = self.app.tool(context["tool_call"]["name"])
            if declared and declared.approval:
                return Verdict.escalate(reason="needs_approval")
        return Verdict.allow()


@dataclass
class Resolver:
    rig: Rig

    def resolve(self, request: ApprovalRequest) -> ApprovalResolution:
        call = request.context["tool_call"]
        if self.rig.approve(call["name"], call["args"]) is True:
            return ApprovalResolution(ApprovalOutcome.APPROVE, request.context_identity, Verdict.allow())
        return ApprovalResolution(
            ApprovalOutcome.REJECT, request.context_identity, Verdict.deny(reason="rejected")
        )


class InlineApproval(Reference):
    mechanism = (
        "No tool has `approval_mode`. In `create_agent_hooks_middleware` (experimental), an interceptor "
        "escalates each gated call, and the resolver asks the approver from inside the run."
    )
    docs = (*Reference.docs, "agent_framework.create_agent_hooks_middleware")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **super().lacks(),
            Mechanism.PAUSE: "The resolver answers inside the run, so no paused run is stored.",
        }

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        how = "its interceptor picks the calls to ask about, and its resolver reads the answer"
        return {**super().app_code(), Mechanism.APPROVAL: how}

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        return {
            **super().unreached(),
            Mechanism.ANSWER_SLOT: "its resolver turns the answer into a yes or a no",
        }

    def needs_approval(self, declared: Tool, main: bool) -> bool:
        return False

    def gate(self, main: bool) -> list[Any]:
        hooks = (
            [create_agent_hooks_middleware([Interceptor(self.app)], resolver=Resolver(self.rig))]
            if main
            else []
        )
        return [*hooks, *super().gate(main)]


ADAPTER = InlineApproval
