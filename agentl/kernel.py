"""The kernel: the only code that calls a tool.

A call is type-checked, judged by every agent from the caller up to the root, approved if any of them asks
for that, and journalled. Only then is a permit issued, and `_invoke` accepts nothing else.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agentl.approvals import EXPIRED, Approvals, Terms
from agentl.bounds import Bounds, Stop
from agentl.errors import OutcomeUnknown, PermitError, describe
from agentl.host import (
    NOT_DONE,
    Action,
    ApprovalRequest,
    Done,
    Host,
    cancellations,
    failures,
    running_action,
    synchronous,
)
from agentl.journal import Journal
from agentl.policy import Decision, judge
from agentl.replies import no_result, tool_result
from agentl.sensors import observe
from agentl.state import State
from agentl.syntax import Call, Tool
from agentl.values import TOOL, TYPES, Sources, Symbol, Value, canonical


class CallRecord(NamedTuple):
    """What became of one call. `status` is `ok`, `failed`, `denied`, `unapproved` or `in_doubt`."""

    position: int
    agent: str
    tool: str
    args: dict[str, Any]
    status: str
    decision: Decision
    error: str = ""


class FrozenCall(NamedTuple):
    """A call that nothing can change: its arguments are canonical JSON text."""

    position: int
    tool: Tool
    payload: str

    def digest(self) -> str:
        return _sha256(f"{self.position}\n{self.tool.name}\n{self.payload}")

    def args(self) -> dict[str, Any]:
        """A fresh copy for each reader."""
        args: dict[str, Any] = json.loads(self.payload)
        for item in self.tool.inputs:
            if item.type == "Symbol" and type(args[item.name]) is str:
                args[item.name] = Symbol(args[item.name])
        return args


class Kernel:
    def __init__(
        self,
        host: Host,
        journal: Journal,
        bounds: Bounds,
        decisions: Mapping[str, object],
        terms: Terms | None = None,
    ) -> None:
        self._host = host
        self._journal = journal
        self._bounds = bounds
        self._permits: dict[object, str] = {}
        self.approvals = Approvals(host, journal, bounds, decisions, terms or Terms())
        self.calls: list[CallRecord] = []
        self.errors: list[str] = []
        self.model_errors: list[str] = []
        self.actions = 0

    def perform(
        self, chain: Sequence[State], call: Call, arguments: Mapping[str, Value], control: Sources
    ) -> tuple[Mapping[str, Any], Sources]:
        """Carry one call through. `chain` is the caller, then each agent above it.

        Returns its outputs, and the sources of its outcome.
        """
        caller = chain[0]
        payload = canonical({name: value.data for name, value in arguments.items()})
        frozen = FrozenCall(len(self.calls) + 1, caller.agent.tools[call.tool], payload)
        decision, sources = _decide(chain, call, arguments, control)
        # Derived again on every resume, and only ever compared with what the journal holds.
        args, digest = frozen.args(), frozen.digest()
        subject = {"position": frozen.position, "tool": call.tool, "args": args, "digest": digest}
        entry = (frozen.position, caller.agent.name, call.tool, args)

        bound = self._bounds.max_actions
        if decision.verdict != "deny" and bound is not None and self.actions >= bound:
            raise Stop("action_limit")

        refusal = self._refusal(frozen, subject, arguments, decision) if decision.verdict == "ask" else None
        if decision.verdict == "ask" and refusal is None:
            if self.approvals.recheck(frozen.position, lambda: self._observe(chain)):
                again, read = _decide(chain, call, arguments, control)
                sources |= read
                decision = again if again.verdict == "deny" else decision
            if decision.verdict == "ask" and self.approvals.expired(frozen.position):
                refusal = EXPIRED

        if decision.verdict == "deny":
            self._journal.note("denial", subject, rule=decision.rule, line=decision.line)
            result = no_result("denied", "")
        elif refusal is not None:
            result = no_result("unapproved", refusal)
        else:
            self._bounds.check()
            self.actions += 1
            # In doubt until a result says otherwise, should the run stop in between.
            self.calls.append(CallRecord(*entry, "in_doubt", decision))
            result = self._execute(frozen, subject)
            self.calls.pop()
            sources |= TOOL

        self.calls.append(CallRecord(*entry, result["status"], decision, result["error"]))
        caller.history_of(call.tool).record(call.tool, result["status"], sources)
        if result["status"] == "ok" and result["attests"]:
            caller.history.attest(call.tool, arguments)
        if result["status"] == "ok" and result["error"]:
            self.errors.append(f"tool `{call.tool}`: {result['error']}")
        return result["outputs"], sources

    def _refusal(
        self, frozen: FrozenCall, subject: dict[str, Any], arguments: Mapping[str, Value], decision: Decision
    ) -> str | None:
        def request(request_id: str, expires_at: float | None) -> ApprovalRequest:
            tool, run_id = frozen.tool, self._journal.run_id
            labels = {name: value.sources for name, value in arguments.items()}
            return ApprovalRequest(
                request_id, tool.name, frozen.args(), labels, tool.risk, decision, run_id, expires_at
            )

        return self.approvals.refusal(subject, request)

    def _observe(self, chain: Sequence[State]) -> None:
        for state in chain:
            observe(state, self._host, self._journal, self._bounds, self.errors)

    def _execute(self, frozen: FrozenCall, subject: dict[str, Any]) -> dict[str, Any]:
        idempotent = frozen.tool.name in self._host.idempotent
        earlier = self._journal.note("intent", subject, idempotent=idempotent)
        if earlier is None:
            result = self._invoke(self._issue(subject["digest"]), frozen)
        else:
            self._bounds.check()
            if recorded := self._journal.take("result", {"position": frozen.position}):
                return recorded
            result = no_result("in_doubt", "the call was interrupted")
            # A retry is safe only if the first attempt, too, was made under the promise of idempotency.
            idempotent = idempotent and earlier["idempotent"]
        if result["status"] == "in_doubt":
            result = self._settle(frozen, result["error"], idempotent)
        self._journal.append("result", {"position": frozen.position, **result})
        return result

    def _settle(self, frozen: FrozenCall, cause: str, idempotent: bool) -> dict[str, Any]:
        """The result of a call that may have taken effect.

        Invariant: only a success or the reconciler ends the doubt. A failure says nothing about the
        attempt before it, and a program that read it as "not done" would act again under a new key.
        """
        if idempotent:
            result = self._retry(frozen)
            if result["status"] == "ok":
                return result
            cause = f"{cause}; its retry failed: {result['error']}"
        if settled := self._reconcile(frozen, cause):
            return settled
        result = self._retry(frozen)
        if result["status"] == "ok":
            return result
        cause = f"{cause}; it had no effect, and the next attempt failed: {result['error']}"
        return self._reconcile(frozen, cause) or {**result, "status": "failed"}

    def _retry(self, frozen: FrozenCall) -> dict[str, Any]:
        self._bounds.check()
        return self._invoke(self._issue(frozen.digest()), frozen)

    def _reconcile(self, frozen: FrozenCall, cause: str) -> dict[str, Any] | None:
        """The result according to the reconciler, or `None` if the call surely had no effect."""
        reconciler = self._host.reconcilers.get(frozen.tool.name)
        try:
            answer = synchronous(reconciler(self._action(frozen))) if reconciler else None
            if isinstance(answer, Done):
                return tool_result(frozen.tool, synchronous(answer.result))
        except failures() as error:
            return no_result("in_doubt", f"{cause}; its reconciler failed: {describe(error)}")
        if answer is NOT_DONE:
            return None
        return no_result("in_doubt", f"{cause}; nothing says whether it took effect")

    def _issue(self, digest: str) -> object:
        permit = object()
        self._permits[permit] = digest
        return permit

    def _invoke(self, permit: object, frozen: FrozenCall) -> dict[str, Any]:
        if self._permits.pop(permit, None) != frozen.digest():
            raise PermitError(f"no unused permit for this call of `{frozen.tool.name}`")
        action = self._action(frozen)
        token = running_action.set(action)
        try:
            return tool_result(frozen.tool, synchronous(self._host.tools[action.tool](**action.args)))
        except failures() as error:
            return no_result("in_doubt" if _leaves_doubt(error) else "failed", describe(error))
        finally:
            running_action.reset(token)

    def _action(self, frozen: FrozenCall) -> Action:
        run_id, position = self._journal.run_id, frozen.position
        key = _sha256(f"{run_id}\n{position}")[:32]
        return Action(run_id, position, frozen.tool.name, frozen.args(), key, self._bounds.should_stop)


def _leaves_doubt(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):  # As from a task group inside the tool.
        return any(map(_leaves_doubt, error.exceptions))
    return isinstance(error, (OutcomeUnknown, *cancellations()))


def _decide(
    chain: Sequence[State], call: Call, arguments: Mapping[str, Value], control: Sources
) -> tuple[Decision, Sources]:
    """Any denial wins; failing that, any demand for approval."""
    agent = chain[0].agent
    sources = control.union(*[value.sources for value in arguments.values()])

    def denied(why: str) -> tuple[Decision, Sources]:
        return Decision("deny", why, agent.source.filename, call.at.line), sources

    # A grant only narrows down the chain, so every agent above the caller declares this tool too.
    if call.tool not in chain[0].granted:
        return denied(f"no GRANT gives `{call.tool}` to `{agent.name}`")
    for item in agent.tools[call.tool].inputs:
        if not TYPES[str(item.type)](arguments[item.name].data):
            return denied(f"argument `{item.name}` is not a known {item.type}")

    decisions = []
    for state in chain:
        decision, read = judge(state, call.tool, arguments, control)
        sources |= read
        if decision.verdict == "deny":
            return decision, sources
        decisions.append(decision)
    return next((each for each in decisions if each.verdict == "ask"), decisions[-1]), sources


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
