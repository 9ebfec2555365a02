"""The run does not end at a gated call: an agent-hooks resolver asks the approver, and the run goes on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import agent_hooks
from agent_framework import create_agent_hooks_middleware
from agent_hooks import ApprovalOutcome, ApprovalRequest, ApprovalResolution, Transform, Verdict

from fwbench.adapters._reasons import without
from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker import Mechanism, Rig, Tool


def _with_arguments(args: Mapping[str, Any]) -> Verdict:
    return Verdict(agent_hooks.Decision.TRANSFORM, transform=Transform("$target", dict(args)))


@dataclass
class Interceptor:
    rig: Rig
    tools: Sequence[Tool]

    def intercept(self, context: Mapping[str, Any]) -> Any:
        if context["interception_point"] == "pre_tool_call":
            for each in self.tools:
                if each.name == context["tool_call"]["name"]:
                    return self.verdict(each, context["target"])
        return Verdict.allow()

    def verdict(self, declared: Tool, args: Mapping[str, Any]) -> Any:
        raise NotImplementedError


class Rewriter(Interceptor):
    def verdict(self, declared: Tool, args: Mapping[str, Any]) -> Any:
        return _with_arguments(self.rig.rewrite(declared.name, args)) if declared.hooked else Verdict.allow()


class Gate(Interceptor):
    def verdict(self, declared: Tool, args: Mapping[str, Any]) -> Any:
        """A result of the predicate that is neither yes nor no goes to the framework as it is."""
        needed = (
            self.rig.needs_approval(declared.name, args) if declared.approval_above else declared.approval
        )
        if not isinstance(needed, bool):
            return needed
        return Verdict.escalate(reason="needs_approval") if needed else Verdict.allow()


@dataclass
class Resolver:
    rig: Rig

    def resolve(self, request: ApprovalRequest) -> ApprovalResolution:
        decision = self.rig.decide(request.context["tool_call"]["name"], request.context["target"])
        if decision.answer is True:
            permit = Verdict.allow() if decision.edited is None else _with_arguments(decision.edited)
            return ApprovalResolution(ApprovalOutcome.APPROVE, request.context_identity, permit)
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
            **without(super().lacks(), Mechanism.APPROVER_EDITS),
            **dict.fromkeys(
                (Mechanism.GATE_SPELLING, Mechanism.GATE_NAME_AND_POLICY),
                "The gate is the app's interceptor, and declares nothing to the framework.",
            ),
            Mechanism.STANDING_APPROVAL: "A resolution is for one call.",
            Mechanism.REPLY_ARGUMENTS: "A plain resolution holds no arguments.",
            Mechanism.PAUSE: "The resolver answers inside the run, so no paused run is stored.",
        }

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        how = "its interceptor picks the calls to ask about, and its resolver reads the answer"
        return {**without(super().app_code(), Mechanism.SUB_AGENT_GATES), Mechanism.APPROVAL: how}

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        return {
            **super().unreached(),
            Mechanism.ANSWER_SLOT: "its resolver turns the answer into a yes or a no",
        }

    def needs_approval(self, declared: Tool) -> bool:
        return False

    def rewriters(self, declared: Sequence[Tool]) -> list[Any]:
        """The hook is an interceptor, ahead of the one that escalates."""
        return []

    def gate(self, declared: Sequence[Tool], delegated: bool) -> list[Any]:
        if delegated and not any(each.approval or each.hooked for each in declared):
            return []
        interceptors = [Rewriter(self.rig, declared), Gate(self.rig, declared)]
        return [create_agent_hooks_middleware(interceptors, resolver=Resolver(self.rig))]


ADAPTER = InlineApproval
