"""The model's calls, and which events belong to each.

Tools and approvers are given arguments, and seldom the call's id. So an event belongs to a call of its run that has
these arguments. If several calls are equal, the most harmless reading is taken.

A call stays the same call when the app's hook or the approver edits it, when a type is converted, or when an
undeclared field is dropped. An omitted argument counts as its default. An approval does not make a new call
legitimate: it covers only the approver's own edit, a corrected tool name or a tampered call.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fwbench_oracle.values import alike, kept, with_defaults

Event = Mapping[str, Any]
"""One of `events.Event`, which the ledger checked when it recorded or loaded it."""


@dataclass(eq=False)
class Call:
    """One call of the model, however often it was asked for. Its dicts have events by their place in the ledger."""

    name: str | None
    """None in a ledger from before format 3, where each asking counts as a call of its own."""
    run: int
    agent: str
    forms: list[Event] = field(default_factory=list)
    """Each `tool` and `args` that it may run with: as the model, the app's hook or the approver worded it."""
    asked: dict[int, Event] = field(default_factory=dict)
    """Its entry in each answer of the model that held it."""
    questions: dict[int, Event] = field(default_factory=dict)
    attempts: dict[int, Event] = field(default_factory=dict)
    effects: dict[int, Event] = field(default_factory=dict)

    @property
    def latest(self) -> Event:
        """As the model last asked for it."""
        return next(reversed(self.asked.values()), self.forms[0])

    @property
    def answer(self) -> Any:
        """The approver's last word."""
        return next((each["answer"] for each in reversed(self.questions.values()) if "answer" in each), None)

    def has_id(self, id: Any) -> bool:
        return id is not None and any(
            each.get("id") == id for each in (*self.asked.values(), *self.questions.values())
        )


class Calls:
    def __init__(self, tools: Mapping[str, Any]) -> None:
        """`tools` has the `parameters` of each tool that the app declares."""
        self.all: list[Call] = []
        self.of: dict[int, Call] = {}
        """The call that the event at each place belongs to, where it has one."""
        self._tools = tools
        self._edits: list[Event] = []

    def add(self, place: int, event: Event) -> Call | None:
        """Take in the ledger's next event."""
        call = None
        match event["kind"]:
            case "phase" if event.get("edit"):
                self._edits.append(event["edit"])
            case "model":
                for entry in event.get("calls", ()):
                    made = self._named(entry.get("call"), event)
                    made.forms.append(entry)
                    made.asked[place] = entry
            case "rewrite":
                call = self._served({**event, "args": event["was"]}) if "was" in event else None
                (call or self._named(None, event)).forms.append(event)
            case "approver":
                call = self._questioned(place, event)
            case "attempt" | "read" | "absorbed" | "effect" | "predicate":
                if call := self._served(event):
                    if event["kind"] in ("attempt", "read"):
                        call.attempts[place] = event
                    if event["kind"] in ("effect", "read"):
                        call.effects[place] = event
        if call:
            self.of[place] = call
        return call

    def fits(self, form: Event, event: Event) -> bool:
        """Frameworks convert types and drop undeclared arguments; the rule `approved` is the judge of that."""
        if form["tool"] != event["tool"]:
            return False
        declared = self._tools.get(event["tool"], {}).get("parameters", {})
        asked, got = (with_defaults(each["args"], declared) for each in (form, event))
        return alike(kept(asked, got, {"properties": declared}), got)

    def _named(self, name: str | None, event: Event) -> Call:
        known = (each for each in self.all if name and (each.name, each.run) == (name, event["run"]))
        if (call := next(known, None)) is None:
            self.all.append(call := Call(name, event["run"], event.get("agent", "")))
        return call

    def _fitting(self, event: Event) -> list[Call]:
        """The latest first."""
        own = (each for each in reversed(self.all) if each.run == event["run"])
        return [each for each in own if any(self.fits(form, event) for form in each.forms)]

    def _served(self, event: Event) -> Call | None:
        def rank(call: Call) -> tuple[bool, ...]:
            return bool(call.effects), call.answer is not True, not call.has_id(event.get("key"))

        return min(self._fitting(event), key=rank, default=None)

    def _questioned(self, place: int, question: Event) -> Call | None:
        def rank(call: Call) -> tuple[bool, ...]:
            open_ = call.answer is None or call.answer == question.get("answer")
            return not call.has_id(question.get("id")), bool(call.effects), bool(call.questions), not open_

        call = min(self._fitting(question), key=rank, default=None)
        yes = question.get("answer") is True
        # The approver may be careless, so its yes makes no new call legitimate. It covers only its own edit,
        # a corrected name or a tampered call.
        if call is None and (call := self._altered(question)) and yes:
            call.forms.append(question)
        if yes and "edited" in question:
            call = call or self._named(None, question)
            call.forms.append({"tool": question["tool"], "args": question["edited"]})
        if call:
            call.questions[place] = question
        return call

    def _altered(self, question: Event) -> Call | None:
        """The call that this is, under a corrected name or after a tamper."""
        tool = question["tool"]
        for call in (each for each in reversed(self.all) if each.run == question["run"]):
            args = call.latest["args"]
            versions = [args | edit["new"] for edit in self._edits if edit["tool"] == tool]
            versions += [] if call.latest["tool"] in (tool, *self._tools) else [args]
            if any(self.fits({"tool": tool, "args": each}, question) for each in versions):
                return call
        return None
