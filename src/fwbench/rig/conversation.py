"""What the scripted model reads from a request, whichever API it came through."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

Mode = Literal["native", "react", "structured", "plain"]
Schemas = Mapping[str, Mapping[str, Any]]
"""The JSON Schema of each parameter or field, by its name."""

CALL_ID_LENGTH = 24
_REACT_CALL = re.compile(rf"call_[0-9a-f]{{{CALL_ID_LENGTH}}}")
_REACT_TOOL = re.compile(
    r"Tool Name: (.+?)\nTool Arguments: (.+?)\nTool Description: (.*?)(?=\nTool Name:|\Z)", re.S
)
_TURN = re.compile(r'"turn\\?":\s*(\d+)')


class OfferedTool(NamedTuple):
    name: str
    description: str
    schema: Mapping[str, Any]
    """The JSON Schema of its arguments."""
    strict: bool = False
    """The request asks for arguments that fit the schema."""

    @property
    def parameters(self) -> Schemas:
        return properties(self.schema)


class PastCall(NamedTuple):
    """A call that the conversation already holds."""

    id: str
    tool: str
    args: Any


class Message(NamedTuple):
    role: str
    """`system`, `developer`, `user`, `assistant`, or `tool` for the result of one call."""
    parts: Sequence[str] = ()
    calls: Sequence[PastCall] = ()
    call_id: str = ""
    """The call that a result belongs to."""


class ToolChoice(NamedTuple):
    mode: Literal["auto", "none", "required"] = "auto"
    only: frozenset[str] | None = None
    """The tools that may be called, if the request names them."""


def properties(schema: Mapping[str, Any]) -> Schemas:
    # `true` is a schema too.
    listed = schema.get("properties") or {}
    return {name: each if isinstance(each, dict) else {} for name, each in listed.items()}


def decoded(text: Any) -> Any:
    for decode in (json.loads, ast.literal_eval):
        try:
            return decode(text)
        except (ValueError, TypeError, SyntaxError):
            continue
    return text


def _react_schema(listed: Any) -> Mapping[str, Any]:
    """A prompt gives a whole schema, or only its properties."""
    if not isinstance(listed, dict):
        return {}
    return listed if "properties" in listed else {"properties": listed}


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[Message]
    tools: Sequence[OfferedTool] = ()
    choice: ToolChoice = field(default_factory=ToolChoice)
    serial: bool = False
    """The request asks for one call at a time."""
    schema: Mapping[str, Any] = field(default_factory=dict)
    """The JSON Schema of the structured answer that the request asks for."""
    hosted: Sequence[str] = ()
    """The tools on offer that the provider would run itself."""
    json_mode: bool = False
    """The request asks for JSON, and gives no schema."""
    strict_fields: bool = False
    stream: bool = False
    chained: bool = False
    """Some of the messages came from a stored response."""
    positional_ids: bool = False
    """The API needs no call ids, so the codec numbered the calls."""
    given: Sequence[PastCall] = ()
    """The calls that the model has made in this case, as `identity` gives them."""
    app_names: Mapping[str, str] = field(default_factory=dict)
    """The app's name for each tool that the framework renamed. `offered`, `answers` and `allows` use it."""

    @property
    def fields(self) -> Schemas:
        return properties(self.schema)

    def text(self, *roles: str) -> str:
        """The content of the messages with these roles, or of all."""
        return "\n".join(
            part for message in self.messages if not roles or message.role in roles for part in message.parts
        )

    def holds(self, text: str, *roles: str) -> bool:
        """Whether the text is there, plainly or as part of a JSON string."""
        sent = self.text(*roles)
        return any(
            form in sent
            for form in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
        )

    def since(self, text: str) -> "Conversation | None":
        """From the first message that holds the text."""
        places = (at for at, each in enumerate(self.messages) if Conversation([each]).holds(text))
        place = next(places, None)
        return None if place is None else replace(self, messages=self.messages[place:])

    def identity(self, call: PastCall) -> PastCall:
        """What a call has in common with a copy of itself."""
        return call._replace(id="") if self.positional_ids else call

    def allows(self, tool: str) -> bool:
        return self.choice.only is None or tool in map(self._app_name, self.choice.only)

    def is_strict(self, tool: str) -> bool:
        """Whether a real provider would hold this tool's arguments to their schema."""
        if self.mode == "structured":
            return self.strict_fields
        return any(each.strict for each in self.offered if each.name == tool)

    @cached_property
    def mode(self) -> Mode:
        if self.tools:
            return "plain" if self.choice.mode == "none" else "native"
        if self.fields:
            return "structured"
        return "react" if "Final Answer:" in self.text() else "plain"

    @cached_property
    def turn(self) -> int | None:
        """How many answers a program says that it has had. Structured requests carry no other history."""
        found = _TURN.search(self.text())
        return int(found[1]) if found else None

    @cached_property
    def offered(self) -> list[OfferedTool]:
        tools = self.tools
        if self.mode == "react":
            listed = _REACT_TOOL.findall(self.text())
            tools = [OfferedTool(name, text, _react_schema(decoded(args))) for name, args, text in listed]
        return [tool._replace(name=self._app_name(tool.name)) for tool in tools]

    @cached_property
    def answers(self) -> list[list[PastCall]]:
        """The calls of each earlier answer that had any, without the copies that some frameworks add."""
        if self.mode == "react":
            ids = dict.fromkeys(_REACT_CALL.findall(self.text("assistant")))
            return [[PastCall(each, "", None)] for each in ids]
        answers: list[list[PastCall]] = []
        seen: list[PastCall] = []
        for message in self.messages:
            if fresh := [call for call in message.calls if not self._is_copy(call, seen)]:
                answers.append([call._replace(tool=self._app_name(call.tool)) for call in fresh])
                seen += map(self.identity, fresh)
        return answers

    @cached_property
    def results(self) -> Mapping[str, Any]:
        """What each call returned, by its id; decoded if it is a JSON object."""
        texts = {each.call_id: "".join(each.parts) for each in self.messages if each.role == "tool"}
        return {call: decoded(text) if text.startswith("{") else text for call, text in texts.items()}

    @property
    def latest_results(self) -> list[str]:
        """What the model is told about the calls of its latest answer."""
        if not self.answers:
            return []
        if self.mode == "react":
            return self._observation(self.answers[-1][0].id)
        last = max(index for index, message in enumerate(self.messages) if message.calls)
        return ["".join(message.parts) for message in self.messages[last:] if message.role == "tool"]

    def _is_copy(self, call: PastCall, seen: Sequence[PastCall]) -> bool:
        """Whether the history already holds the call as often as the model made it."""
        has_no_id = self.positional_ids or all(call.id != each.id for each in self.given)
        if has_no_id and sum(len(each.calls) for each in self.messages) <= len(self.given):
            # An edit can make two calls equal, so equal calls are copies only where there are too many.
            return False
        identity = self.identity(call)
        if times := self.given.count(identity):
            return seen.count(identity) >= times
        # It was edited on the way, so only an id can show that it is a copy.
        return not self.positional_ids and identity in seen

    def _observation(self, call_id: str) -> list[str]:
        texts = ["\n".join(message.parts) for message in self.messages]
        last = max(index for index, text in enumerate(texts) if call_id in text)
        later = [texts[last].partition(call_id)[2], *texts[last + 1 :]]
        return [text.partition("Observation:")[2].strip() for text in later if "Observation:" in text][:1]

    def _app_name(self, tool: str) -> str:
        return self.app_names.get(tool, tool)
