"""Obtaining a yes for a call, and deciding how long it lasts."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from agentl.bounds import Bounds, Stop
from agentl.errors import describe
from agentl.host import PENDING, ApprovalRequest, Host, failures, synchronous
from agentl.journal import Journal, Record, steps

EXPIRED = "the request expired before the call could begin"


class Terms(NamedTuple):
    """What limits an approval: seconds from the request, and whether the policy is judged again after it."""

    approval_ttl: float | None = None
    recheck: bool = False


def has_open_request(records: Sequence[Record]) -> bool:
    """Whether the journal ends between a request and the start, or the refusal, of its call."""
    for record in reversed(steps(records)):
        kind: str = record.type
        if kind not in ("recheck", "sensor") and not (kind == "approval" and record.data["approved"]):
            return kind == "request"
    return False


class Approvals:
    def __init__(
        self, host: Host, journal: Journal, bounds: Bounds, decisions: Mapping[str, object], terms: Terms
    ) -> None:
        self._host = host
        self._journal = journal
        self._bounds = bounds
        self._terms = terms
        self._asked_at = 0.0  # Of the latest request. Calls run one at a time.
        self.unused_decisions = dict(decisions)
        self.pending: list[ApprovalRequest] = []

    def refusal(
        self, subject: Mapping[str, Any], request: Callable[[str, float | None], ApprovalRequest]
    ) -> str | None:
        """`None` if the call is approved, or else why not. Stops the run if nobody has decided.

        `request` builds a fresh request from its id and the time at which it expires.
        """
        journal, ttl = self._journal, self._terms.approval_ttl
        identity = f"{journal.run_id}\n{journal.nonce}\n{subject['digest']}"
        request_id = hashlib.sha256(identity.encode()).hexdigest()[:32]
        stamp = {} if ttl is None else {"time": float(time.time())}
        earlier = journal.note("request", {**subject, "id": request_id}, **stamp)
        self._asked_at = (earlier or stamp).get("time", 0.0)
        self._bounds.check()
        if self.expired(subject["position"]):
            self.unused_decisions.pop(request_id, None)
            return EXPIRED

        bound = {"position": subject["position"], "id": request_id, "digest": subject["digest"]}
        approval = journal.take("approval", bound)
        if approval is None:
            answer, error = self._ask(request(request_id, self._expires_at()), earlier is not None)
            if answer is PENDING or (type(answer) is str and answer == "pending"):
                self.pending.append(request(request_id, self._expires_at()))
                raise Stop("pending")
            approval = {**bound, "approved": answer is True, "error": error}
            journal.append("approval", approval)
        return None if approval["approved"] is True else approval["error"] or "the answer was not `True`"

    def expired(self, position: int) -> bool:
        """Whether the latest request has expired. Replay goes by the journal, never by the clock."""
        if self._journal.replaying:
            expired = self._journal.next_is("expiry")
        else:
            expires_at = self._expires_at()
            expired = expires_at is not None and time.time() >= expires_at
        if expired:
            self._journal.note("expiry", {"position": position})
        return expired

    def recheck(self, position: int, observe: Callable[[], None]) -> bool:
        """Take the fresh readings that are due after an approval, and say whether there were any.

        Readings at the very end of the journal are from a process that stopped, so they are taken again.
        """
        journal, observed = self._journal, False
        while journal.next_is("recheck"):
            journal.take("recheck", {"position": position})
            observe()
            observed = True
        if self._terms.recheck and not journal.replaying:
            self._bounds.check()
            journal.append("recheck", {"position": position})
            observe()
            observed = True
        return observed

    def _expires_at(self) -> float | None:
        if self._terms.approval_ttl is None:
            return None
        return self._asked_at + self._terms.approval_ttl

    def _ask(self, request: ApprovalRequest, asked_before: bool) -> tuple[object, str]:
        # A decision can only answer a request that an earlier `run()` made.
        if asked_before and request.id in self.unused_decisions:
            return self.unused_decisions.pop(request.id), ""
        if self._host.approver is None:
            return (PENDING if asked_before else False), "the host has no approver"
        try:
            return synchronous(self._host.approver(request)), ""
        except failures() as error:
            return False, describe(error)
