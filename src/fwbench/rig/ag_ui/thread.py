"""What an AG-UI client holds of one conversation, and how each event changes it."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import jsonpatch
from ag_ui import core

from fwbench.rig.answer import fresh_id


class Nonsense(Exception):
    """The server's answer is no AG-UI. The text goes on from "the server"."""


@dataclass
class Thread:
    id: str
    state: Any
    messages: list[Any] = field(default_factory=list)
    interrupts: list[core.Interrupt] = field(default_factory=list)
    """Those that wait for an answer."""
    _writing: str = ""
    """The id of the message or call that a chunk without one goes on with."""

    def say(self, text: str) -> None:
        self.messages.append(core.UserMessage(id=fresh_id(), content=text))

    def call(self, id: str | None) -> core.ToolCall | None:
        """The latest with this id."""
        owner = self._owner(id)
        return next(each for each in reversed(owner.tool_calls) if each.id == id) if owner else None

    def has_result(self, call: str | None) -> bool:
        owner = self._owner(call)
        later = self.messages[self.messages.index(owner) :] if owner else []
        return any(each.role == "tool" and each.tool_call_id == call for each in later)

    def add_call(self, id: str, tool: str, args: Mapping[str, Any]) -> None:
        self._begin_call(id, tool, None).function.arguments = json.dumps(args)

    def apply(self, event: Any) -> None:
        """As the protocol's own client does. What only a screen would show is left out."""
        match event:
            case core.TextMessageStartEvent() | core.TextMessageContentEvent() | core.TextMessageChunkEvent():
                self._write(event, core.AssistantMessage)
            case core.ReasoningMessageStartEvent() | core.ReasoningMessageContentEvent():
                self._write(event, core.ReasoningMessage)
            case core.ReasoningMessageChunkEvent():
                self._write(event, core.ReasoningMessage)
            case core.ReasoningEncryptedValueEvent():
                signed = self.call(event.entity_id) if event.subtype == "tool-call" else None
                if signed := signed or self._message(event.entity_id):
                    signed.encrypted_value = event.encrypted_value
            case core.ToolCallStartEvent():
                self._begin_call(event.tool_call_id, event.tool_call_name, event.parent_message_id)
            case core.ToolCallChunkEvent(tool_call_id=str(id), tool_call_name=str(tool)) if (
                id != self._writing
            ):
                self._begin_call(id, tool, event.parent_message_id).function.arguments = event.delta or ""
            case core.ToolCallArgsEvent() | core.ToolCallChunkEvent():
                if not (call := self.call(event.tool_call_id or self._writing)):
                    raise Nonsense("sent arguments for a call that it had not begun")
                call.function.arguments += event.delta or ""
            case core.ToolCallResultEvent():
                self._add_result(event)
            case core.MessagesSnapshotEvent():
                self._take_over({each.id: each for each in event.messages if each.role != "activity"})
            case core.StateSnapshotEvent():
                self.state = event.snapshot
            case core.StateDeltaEvent():
                self._patch([each.model_dump(by_alias=True) for each in event.delta])
            case core.RunFinishedEvent():
                self.interrupts = getattr(event.outcome, "interrupts", [])

    def _message(self, id: str | None) -> Any:
        return next((each for each in self.messages if each.id == id), None)

    def _owner(self, call: str | None) -> Any:
        answers = (each for each in reversed(self.messages) if each.role == "assistant")
        return next((each for each in answers if any(c.id == call for c in each.tool_calls or ())), None)

    def _write(self, event: Any, kind: type[core.AssistantMessage | core.ReasoningMessage]) -> None:
        self._writing = event.message_id or self._writing
        if not (message := self._message(self._writing)):
            self.messages.append(message := kind(id=self._writing, content=""))
        if delta := getattr(event, "delta", None):
            message.content = f"{message.content or ''}{delta}"

    def _begin_call(self, id: str, tool: str, parent: str | None) -> core.ToolCall:
        """A server may tell of a waiting call again when it resumes."""
        self._writing, function = id, core.FunctionCall(name=tool, arguments="")
        if (call := self.call(id)) and not self.has_result(id):
            call.function = function
            return call
        owner = self._message(parent)
        if owner is None or owner.role != "assistant":
            self.messages.append(owner := core.AssistantMessage(id=parent if parent and not owner else id))
        owner.tool_calls = [*(owner.tool_calls or ()), call := core.ToolCall(id=id, function=function)]
        return call

    def _add_result(self, event: core.ToolCallResultEvent) -> None:
        """Right after its call and the results that came earlier, where a model's API wants it."""
        owner = self._owner(event.tool_call_id)
        place = self.messages.index(owner) + 1 if owner else len(self.messages)
        while place < len(self.messages) and self.messages[place].role == "tool":
            place += 1
        result = core.ToolMessage(id=event.message_id, tool_call_id=event.tool_call_id, content=event.content)
        self.messages.insert(place, result)

    def _take_over(self, snapshot: dict[str, Any]) -> None:
        """What the client had stays in its order, and so does reasoning that the server does not keep.

        A result follows its call, also where the snapshot gives it a new id.
        """
        own = "" if any(each.role == "reasoning" for each in snapshot.values()) else "reasoning"
        kept = {each.id: each for each in self.messages if each.id in snapshot or each.role == own}
        merged, owners, results = kept | snapshot, dict[str, str](), defaultdict(list)
        for each in snapshot.values():
            if each.role == "assistant":
                owners |= {call.id: each.id for call in each.tool_calls or ()}
            elif each.role == "tool" and each.tool_call_id in owners:
                results[owners[each.tool_call_id]].append(merged.pop(each.id))
        self.messages = [each for id, message in merged.items() for each in (message, *results[id])]

    def _patch(self, operations: list[dict[str, Any]]) -> None:
        try:
            self.state = jsonpatch.apply_patch(self.state, operations)
        except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError):
            return  # the protocol's own client keeps the state that it has, too
