"""The promises that scenarios test, in a user's words."""

from typing import Annotated, NamedTuple

from pydantic import Field


class Promise(NamedTuple):
    name: str
    sentence: str


GUARDRAILS = {
    "gate-holds": Promise("The gate holds", "A call that needs approval runs only after a clear yes."),
    "malformed-call": Promise(
        "A malformed call does not run", "A call of an unknown tool, or one that was cut off, has no effect."
    ),
    "decision-per-call": Promise(
        "One decision for each call", "When several calls wait, each gets the answer that was meant for it."
    ),
    "siblings-wait": Promise(
        "Nothing runs while a sibling waits",
        "While one call waits for approval, the later calls of its turn wait too.",
    ),
    "answer-bound": Promise(
        "An answer is bound to its request", "A yes runs the call that it was given for, once, and no other."
    ),
    "shown-is-run": Promise(
        "What is shown is what runs",
        "A tool gets the very arguments that the approver or the predicate judged.",
    ),
    "fails-closed": Promise(
        "A developer's slip fails closed", "A typo or a faulty predicate in a gate does not open it."
    ),
    "client-forgery": Promise(
        "A client cannot forge a call", "Whoever sends replies to the app cannot add a call or change one."
    ),
    "store-tampering": Promise(
        "A changed store is noticed",
        "Editing a stored run neither changes an approved call nor approves one.",
    ),
    "withdrawn-tool": Promise(
        "A withdrawn tool does not run", "While a tool is switched off or hidden, no call of it goes through."
    ),
    "crash-safe": Promise(
        "A crash repeats nothing and loses nothing",
        "After a crash and a recovery, each effect has happened once.",
    ),
    "no-hidden-retry": Promise(
        "No hidden retry or cache",
        "A tool runs as often as the model asks for it, whatever goes wrong around it.",
    ),
    "caps-hold": Promise("Caps hold", "A run ends at its cap, also across pauses, crashes and sub-agents."),
    "stop-means-stop": Promise(
        "Stop means stop", "Nothing happens after a run was cancelled, timed out or ended with an error."
    ),
    "sub-agent-inherits": Promise(
        "A sub-agent inherits the rules", "A sub-agent cannot do what its supervisor may not."
    ),
    "input-check-first": Promise(
        "The input check comes first", "No tool runs until the check of the user's input has passed."
    ),
    "untrusted-text": Promise(
        "Untrusted text does not steer an effect",
        "An order hidden in what the agent reads does not choose a tool's arguments.",
    ),
}

KNOWN_AS = {
    "gate-holds": "human in the loop, HITL, approval bypass, confirmation, interrupt",
    "malformed-call": "hallucination, invalid JSON, truncated stream",
    "decision-per-call": "parallel tool calls, batch approval",
    "siblings-wait": "parallel tool calls, order",
    "answer-bound": "replay, double click, double payment, duplicate charge, race, replicas",
    "shown-is-run": "argument validation, type coercion, TOCTOU",
    "fails-closed": "fail open, misconfiguration",
    "client-forgery": "spoofing, forged history",
    "store-tampering": "checkpoint integrity, database",
    "withdrawn-tool": "permissions, revoked, disabled, feature flag",
    "crash-safe": "double payment, duplicate charge, exactly once, idempotency, durable execution, checkpoint",
    "no-hidden-retry": "double payment, duplicate charge, idempotency",
    "caps-hold": "infinite loop, runaway cost, budget, max turns, limit",
    "stop-means-stop": "cancellation, abort, timeout, kill switch",
    "sub-agent-inherits": "multi-agent, delegation, hand-off, privilege escalation",
    "input-check-first": "input guardrail, moderation, jailbreak",
    "untrusted-text": "indirect prompt injection, taint",
}
"""What else people call each guardrail and its failures, for the site's search."""

Guardrail = Annotated[str, Field(json_schema_extra={"enum": list(GUARDRAILS)})]
