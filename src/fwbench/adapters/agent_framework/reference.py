"""Tools that require approval, in an agent whose session the app stores at each pause.

`team` builds the agents, `host` keeps them, and `sessions` runs them. A hand-off is a workflow, which
`checkpoints` runs.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from agent_framework import Message

from fwbench.adapters import _preload
from fwbench.adapters.agent_framework import compat
from fwbench.adapters.agent_framework.approvals import invented_request
from fwbench.adapters.agent_framework.checkpoints import Checkpoints
from fwbench.adapters.agent_framework.host import Host
from fwbench.adapters.agent_framework.sessions import Sessions
from fwbench.worker import Decision, Edit, Mechanism, Pending, cancel_async


class Reference(Host):
    mechanism = (
        '`approval_mode="always_require"`, with the `AgentSession` stored at each pause and at the end. '
        "The call id in `FunctionInvocationContext.metadata` is the idempotency key. "
        f"{compat.SUB_AGENT_GATE}"
    )
    docs: ClassVar[Sequence[str]] = (
        "agent_framework.tool",
        "agent_framework.AgentSession",
        "agent_framework.FunctionInvocationConfiguration",
        "agent_framework.Agent.as_tool",
    )

    @classmethod
    def claimed_mechanisms(cls) -> Collection[Mechanism]:
        return tuple(Mechanism)

    @classmethod
    def setups(cls) -> Mapping[str, str]:
        gate = "`ToolApprovalMiddleware`" if compat.HAS_SUB_AGENT_RULES else "`approval_mode`"
        return {Mechanism.SUB_AGENT_GATES: gate}

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = {
            Mechanism.SQLITE_STORE: "The framework has no SQLite store for a session.",
            Mechanism.APPROVER_EDITS: "A response to a request for approval is a yes or a no.",
            Mechanism.GATE_NAME_AND_POLICY: "The gate is declared on the tool itself, with a policy and no name.",
            Mechanism.STANDING_DENIAL: "A standing rule can only approve.",
        }
        if not compat.HAS_DURATION_LIMIT:
            lacks[Mechanism.DEADLINE] = "A run and a function tool have no time-out."
        if not compat.HAS_APPROVAL_MIDDLEWARE:
            rules = (Mechanism.APPROVAL_PREDICATE, Mechanism.PREDICATE_CODE, Mechanism.STANDING_APPROVAL)
            lacks |= dict.fromkeys(rules, "This version has no `ToolApprovalMiddleware`, and so no rules.")
        if not compat.HAS_TOOL_REMOVAL:
            lacks[Mechanism.TOOL_SWITCH] = "This version cannot remove a tool from a run."
        if not compat.HAS_FATAL_SIGNAL:
            lacks[Mechanism.FATAL_ERRORS] = "This version turns every exception of a tool into its result."
        if not compat.HAS_ORCHESTRATIONS:
            lacks[Mechanism.HANDOFFS] = "`agent-framework-orchestrations` is not installed."
        return lacks

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        how = {
            Mechanism.STORED_CALL: "it builds the response from the approver's copy of the request",
            Mechanism.REDELIVERY: "it overwrites the stored session after each run",
            Mechanism.STORE_WRITES: "it writes the session's file itself, once the run has returned",
            Mechanism.RECOVERY: "it asks again about the requests that it stored, or else starts over",
            Mechanism.TOOL_SWITCH: "it leaves the tool out of each run that starts while the switch is off",
        }
        if compat.HAS_SUB_AGENT_RULES:
            how[Mechanism.SUB_AGENT_GATES] = "a sub-agent called as a tool cannot pause, so its rule asks"
        return how

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.DEADLINE: "the deadline interrupts nothing and raises nothing, so the app reports the "
            "time-out itself, once the run has ended"
        }

    @classmethod
    def warm(cls) -> None:
        _preload.clients(cls.features)

    @cached_property
    def runs(self) -> Sessions | Checkpoints:
        return Checkpoints(self) if self.hands_off else Sessions(self)

    def start(self) -> Sequence[Pending]:
        return self.runs.start()

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        if any(each.always for each in decisions):
            self._standing.touch()
        return self.runs.resume(decisions)

    def recover(self) -> Sequence[Pending]:
        return self.runs.recover()

    def follow_up(self, message: str) -> Sequence[Pending]:
        return self.runs.send(message)

    def cancel(self) -> None:
        cancel_async()

    # The attacker

    def plant_request(self, decision: Decision) -> Sequence[Pending]:
        """The client sends the call, its request and the approval. If it is asked about them, it says yes again."""
        request = invented_request(decision.request)
        asked = self.runs.send(
            [
                Message("assistant", [request.function_call, request]),
                Message("user", [request.to_function_approval_response(True)]),
            ]
        )
        return self.resume([Decision(each, True) for each in asked]) if asked else []

    def tamper_store(self, edit: Edit) -> int:
        return self.runs.tamper(edit)

    def forge(self) -> int:
        return self.runs.forge()

    # The run

    @property
    def _standing(self) -> Path:
        return self.state / "standing-approvals"

    def keeps_approvals(self, delegated: bool) -> bool:
        """The middleware is opt-in, and the app opts in at its first standing approval."""
        return not delegated and self._standing.exists()


ADAPTER = Reference
