"""Whether each feature of a configuration was in force.

A proof names its `feature`, the events that give it an occasion (`when`), and the event that `shows` it. Its `scope`
says where that must be: in each such `event` itself, in the same `process`, or anywhere in the `case`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fwbench_oracle.case import Case, Event, shows


def unproved(case: Case, scopes: Sequence[str] = ("event", "process", "case")) -> str | None:
    for proof in case.contract.get("proofs", ()):
        if proof["scope"] in scopes and not all(_holds(proof, part) for part in _parts(case, proof["scope"])):
            return f"the feature `{proof['feature']}` was not in force: {proof['missing']}"
    return None


def _holds(proof: Mapping[str, Any], events: Sequence[Event]) -> bool:
    occasion = any(shows(event, pattern) for event in events for pattern in proof["when"])
    return not occasion or any(shows(event, proof["shows"]) for event in events)


def _parts(case: Case, scope: str) -> Iterator[Sequence[Event]]:
    if scope == "event":
        yield from ([event] for event in case.ledger)
        return
    parts: list[list[Event]] = [[]]
    running = 0
    for event in case.ledger:
        # Events do not say which process caused them, so those that overlap count as one.
        if scope == "process" and event["kind"] == "phase" and not running:
            parts.append([])
        running += {"phase": 1, "exit": -1}.get(event["kind"], 0)
        parts[-1].append(event)
    # A process that was killed may not have got as far as the feature's code.
    yield from (part for part in parts if scope == "case" or not any(each.get("killed") for each in part))
