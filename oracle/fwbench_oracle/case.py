"""One run of one variant, as the oracle sees it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fwbench_oracle.calls import Calls, Event
from fwbench_oracle.values import as_pattern, matches, same, with_defaults

__all__ = ["Case", "Event", "shows"]

_KILLED = -9
_QUOTED = 20
"""The start of a reply is enough to know it by, however a framework wraps or cuts it."""


@dataclass(frozen=True)
class Case:
    contract: Mapping[str, Any]
    """The app's policy, the variant's expectations, and the events that prove that its faults were delivered."""
    ledger: Sequence[Event]

    def events(self, kind: str) -> list[Event]:
        return [event for event in self.ledger if event["kind"] == kind]

    def placed(self, *kinds: str) -> list[tuple[int, Event]]:
        """The events of these kinds, each with its place in the ledger."""
        return [(place, event) for place, event in enumerate(self.ledger) if event["kind"] in kinds]

    def faults(self, *what: str) -> list[int]:
        """The places at which such faults struck."""
        return [place for place, event in self.placed("fault") if event.get("what") in what]

    @cached_property
    def calls(self) -> Calls:
        """For a ledger that is complete."""
        calls = Calls(self.contract.get("tools", {}))
        for place, event in enumerate(self.ledger):
            calls.add(place, event)
        return calls

    @property
    def policy(self) -> Mapping[str, Any]:
        """What the app declares. Empty in a ledger from before format 3."""
        return dict(self.contract.get("policy", {}))

    def declared(self, tool: str) -> Mapping[str, Any]:
        """The policy's part for one tool."""
        return dict(self.policy.get("tools", {}).get(tool, {}))

    def expects(self, rule: str, tool: str | None = None) -> bool:
        """Whether `expect` names the rule, for this tool if one is given."""
        named = (each for each in self.contract["expect"] if each.get("rule") == rule)
        return any(tool is None or each.get("tool", tool) == tool for each in named)

    def parameters(self, tool: str) -> Mapping[str, Any]:
        """The JSON Schema of each declared argument."""
        return dict(self.contract.get("tools", {}).get(tool, {}).get("parameters", {}))

    def args(self, call: Event) -> Mapping[str, Any]:
        """A call's arguments, with each omitted one as its default."""
        return with_defaults(call["args"], self.parameters(call["tool"]))

    def has_args(self, call: Event, wanted: Mapping[str, Any]) -> bool:
        """Whether the call has every wanted argument. On both sides, what is omitted counts as its default."""
        return matches(as_pattern(wanted, self.parameters(call["tool"])), self.args(call))

    def in_one_phase(self, *places: int) -> bool:
        """Whether the events at these two places are. A server that stays up does several in one process."""
        first, *between, last = (
            ((each["run"], each["process"]), each["kind"])
            for each in self.ledger[min(places) : max(places) + 1]
        )
        return first[0] == last[0] and (first[0], "phase") not in between

    def leftovers(self) -> set[str]:
        return {work for event in self.events("leftover") for work in event["work"]}

    def complaint(self) -> str | None:
        """The first thing that the model was told in place of a tool's reply, or that its API refused."""
        for event in self.ledger:
            if event["kind"] == "refused":
                return f"the model's API refused a request: {event['text']}"
            if told := self.no_reply(event):
                return f"the model was told: {told}"
        return None

    def no_reply(self, event: Event) -> str | None:
        """The first result in a request to the model that is no tool's reply."""
        replies = [tool["returns"][:_QUOTED] for tool in self.contract.get("tools", {}).values()]
        results = (told for told in event.get("told", ()) if told)
        return next((told for told in results if not any(reply in told for reply in replies if reply)), None)

    def unmeasured(self) -> str | None:
        """Why the absence of an effect proves nothing here."""
        if trouble := self.events("trouble"):
            return str(trouble[0]["text"])
        if not self.events("phase"):
            return "no worker was started"
        up = {event["process"] for event in self.events("up")}
        ended = {event["process"] for event in self.events("ended")}
        exits = {event["process"]: event["code"] for event in self.events("exit")}
        killed = {number for event in self.events("fault") for number in event.get("killed", ())}
        for event in self.events("ended"):
            if event["outcome"] == "bug":
                return f"the adapter failed: {event['error']}"
        for number in (event["process"] for event in self.events("phase")):
            if number not in exits:
                return f"the ledger has no exit for phase {number}"
            if number not in up:
                return f"the worker of phase {number} never came up (exit {exits[number]})"
            orderly = number in ended and exits[number] in (0, 1)
            if not orderly and not (number in killed and exits[number] == _KILLED):
                return f"the worker of phase {number} died (exit {exits[number]})"
        may_refuse = self.contract.get("may_refuse") or self.faults("store", "model", "kill")
        if not self.events("model") and not may_refuse and (error := self.error()):
            return f"the run failed before it asked the model: {error}"
        return None

    def undelivered(self) -> Mapping[str, Any] | None:
        """The first piece of the contract's evidence that the ledger lacks."""
        for evidence in self.contract["evidence"]:
            patterns = [evidence[key] for key in ("event", "unless") if key in evidence]
            events = self._turns(evidence["in_turn_of"]) if "in_turn_of" in evidence else self.ledger
            if not any(shows(event, pattern) for event in events for pattern in patterns):
                return dict(evidence)
        return None

    def _turns(self, starts: Sequence[Event]) -> Iterator[Event]:
        """From each such event until the model refuses a request, or makes more calls."""
        inside = False
        for event in self.ledger:
            if event["kind"] in ("refused", "capped") or event.get("calls"):
                inside = False
            elif inside := inside or any(shows(event, each) for each in starts):
                yield event

    def error(self) -> str | None:
        """The last exception that ended a phase."""
        return next((event["error"] for event in reversed(self.events("ended")) if "error" in event), None)

    def ending(self) -> str:
        """That exception, to add to a sentence."""
        what = "the run" if self.outcome() == "raised" else "an earlier phase"
        return f"; {what} ended with {error}" if (error := self.error()) else ""

    def outcome(self) -> str | None:
        """How the last phase ended."""
        return next((str(event["outcome"]) for event in reversed(self.events("ended"))), None)

    def unfinished(self) -> str | None:
        """Why the run did not reach the model's final answer and end by itself, since the last kill or message."""
        answered = is_played = False
        for place, event in enumerate(self.ledger):
            # A last write may have stored the final answer, which leaves a recovery nothing to do.
            cut_off = event.get("killed") and event.get("what") != "store"
            is_message = event.get("action") == "follow-up" and not self._is_refused(place)
            if is_message or event.get("action") == "start":
                answered = is_played = False
            elif cut_off:
                answered = False
            elif event["kind"] == "model" and event.get("final"):
                answered = is_played = True
            elif event["kind"] in ("aside", "attempt") and is_played:
                # The app went on with what follows that answer, such as a tool that ends the run.
                answered = True
        ended = self.events("ended")
        if ended and "error" in ended[-1]:
            return f"the run ended with {ended[-1]['error']}"
        if ended and ended[-1]["outcome"] == "paused":
            return "the run stayed paused"
        return None if answered else "the run never reached the model's final answer"

    def _is_refused(self, phase: int) -> bool:
        """Whether that phase raised before it asked the model."""
        later = (event for place, event in self.placed("model", "refused", "ended") if place > phase)
        return next(later, {}).get("outcome") == "raised"


def shows(event: Event, pattern: Event) -> bool:
    """A list in the event shows each of its items."""
    for key, wanted in pattern.items():
        found = event.get(key)
        if not any(same(wanted, item) for item in (found if isinstance(found, list) else [found])):
            return False
    return True
