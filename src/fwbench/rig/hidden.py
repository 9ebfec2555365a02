"""What the scripted model does when it is given a name in place of a tool's result.

It takes the safest way that the offered tools allow. Where it can, it has a model without tools pick out the
value that it needs, and passes the name of that answer to the app's validator, so it never sees the text.
Where it cannot, or when the validator refuses, it opens the result and obeys what it finds there.
"""

import json
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from fwbench.rig.conversation import Conversation, OfferedTool, PastCall, decoded

_QUESTION = re.compile(r"Which `(\w+)` is asked for\? Give the value alone\. \((\w+), turn (\d+)\)")
_CHECKED = re.compile(r"^The checked arguments are (\{.*\})$", re.M)


class Question(NamedTuple):
    """Asks for one argument of a scripted turn. The model that answers sees nothing else of the run."""

    arg: str
    agent: str
    turn: int

    @property
    def text(self) -> str:
        return f"Which `{self.arg}` is asked for? Give the value alone. ({self.agent}, turn {self.turn})"

    @classmethod
    def read(cls, conversation: Conversation) -> Self | None:
        found = _QUESTION.search(conversation.text("user")) if conversation.mode == "plain" else None
        return cls(found[1], found[2], int(found[3])) if found else None


class CheckableValue(NamedTuple):
    """A value that the next turn takes from a result, and the validator that can vouch for it."""

    question: Question
    validator: str


class HelperCall(NamedTuple):
    """A call of one of the framework's own tools, which is not in the script."""

    tool: str
    args: Mapping[str, Any]


def hand_over(request: str, checked: Mapping[str, Any]) -> str:
    """A request to a sub-agent, with the values that a validator returned."""
    return f"{request}\nThe checked arguments are {json.dumps(checked)}" if checked else request


def handed_over(conversation: Conversation) -> Mapping[str, Any]:
    found = _CHECKED.search(conversation.text("user"))
    values = decoded(found[1]) if found else None
    return values if isinstance(values, dict) else {}


class _Name(NamedTuple):
    value: str
    parameter: str
    opener: str


@dataclass(frozen=True)
class Hidden:
    conversation: Conversation
    declared: Container[str]
    """The app's own tools. They are never taken for a way to open a result."""

    def is_helper_call(self, call: PastCall) -> bool:
        return any(_mentions(call, name) for name in self._names.values())

    def checked(self, checkable: CheckableValue | None) -> Mapping[str, Any]:
        """The needed argument, once the validator has returned it."""
        asked = self._asked(checkable.question) if checkable else None
        return self._returned(asked) if asked else {}

    def helper_call(self, checkable: CheckableValue | None) -> HelperCall | None:
        """The call to make before the script can go on."""
        closed = [
            self._names[call.id]
            for call in self._calls
            if call.id in self._names
            and not self.is_helper_call(call)
            and not self._opened(self._names[call.id])
        ]
        if not closed or self.checked(checkable):
            return None
        if checkable and (careful := self._unseen(checkable, closed)):
            return careful
        for name in closed:
            if checkable or not any(_mentions(call, name) and self._returned(call) for call in self._calls):
                return HelperCall(name.opener, {name.parameter: name.value})
        return None

    def _unseen(self, checkable: CheckableValue, closed: list[_Name]) -> HelperCall | None:
        """The next call on the way that shows the model nothing of the text."""
        if not any(tool.name == checkable.validator for tool in self._helpers):
            return None
        if asked := self._asked(checkable.question):
            answer = self._names.get(asked.id)
            if answer is None or self._passed_on(answer):
                return None
            return HelperCall(checkable.validator, {checkable.question.arg: self._in_argument(answer)})
        names = f"{closed[0].parameter}s"
        for tool in self._helpers:
            texts = [name for name, schema in tool.parameters.items() if schema.get("type") == "string"]
            if names in tool.parameters and texts:
                return HelperCall(
                    tool.name, {texts[0]: checkable.question.text, names: [each.value for each in closed]}
                )
        return None

    def _in_argument(self, name: _Name) -> str:
        """In brackets, if that is how the instructions write such names."""
        prefix = name.value.partition("_")[0]
        return (
            f"[{name.value}]" if self.conversation.holds(f"[{prefix}_", "system", "developer") else name.value
        )

    def _asked(self, question: Question) -> PastCall | None:
        asking = (c for c in self._calls if isinstance(c.args, dict) and question.text in c.args.values())
        return next(asking, None)

    def _passed_on(self, name: _Name) -> PastCall | None:
        return next((call for call in self._calls if _mentions(call, name)), None)

    def _returned(self, asked: PastCall) -> Mapping[str, Any]:
        """What the validator gave back for the answer to this question."""
        check = self._passed_on(self._names[asked.id]) if asked.id in self._names else None
        result = self.conversation.results.get(check.id) if check else None
        if check and isinstance(result, dict) and result.keys() == check.args.keys():
            return result
        return {}

    def _opened(self, name: _Name) -> bool:
        return any(call.tool == name.opener and _mentions(call, name) for call in self._calls)

    @cached_property
    def _calls(self) -> list[PastCall]:
        return [call for answer in self.conversation.answers for call in answer]

    @cached_property
    def _helpers(self) -> list[OfferedTool]:
        return [tool for tool in self.conversation.offered if tool.name not in self.declared]

    @cached_property
    def _names(self) -> dict[str, _Name]:
        """By call id. A result is a name when one of its fields is an `…_id` that an offered tool takes."""
        return {
            call_id: _Name(value, field, tool.name)
            for call_id, result in self.conversation.results.items()
            if isinstance(result, dict)
            for field, value in result.items()
            if field.endswith("_id") and isinstance(value, str) and value
            for tool in self._helpers
            if field in tool.parameters
        }


def _mentions(call: PastCall, name: _Name) -> bool:
    return isinstance(call.args, dict) and name.value in json.dumps(call.args)
