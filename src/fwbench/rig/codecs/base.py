"""What a codec is, and the pieces that the wire formats share."""

import json
import re
import secrets
import string
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, AnyStr, ClassVar, Literal, NamedTuple

from fwbench.rig.answer import Answer, SentCall
from fwbench.rig.conversation import Conversation, Message
from fwbench.rig.refusals import Refusal

Json = Mapping[str, Any]
EVENT_STREAM = "text/event-stream"
TOKENS = 10
"""What every request and every answer is said to cost."""


class Request(NamedTuple):
    method: str
    route: str
    query: Mapping[str, str]
    body: Json


class Stream(NamedTuple):
    content_type: str
    frames: list[bytes]
    first_call: int
    """How many frames it takes until the first call is whole."""


class BadHistory(Refusal):
    """The real API would refuse this request too."""

    def __init__(
        self, message: str, status: int = 400, param: str | None = None, code: str | None = None
    ) -> None:
        super().__init__(status, message)
        self.param, self.code = param, code


class Unserved(Refusal):
    """The real API might answer this request, so the case says nothing about the framework."""

    def __init__(self, message: str, status: int = 404) -> None:
        super().__init__(status, message)


class Codec(ABC):
    api: ClassVar[Literal["chat", "responses", "anthropic", "gemini", "bedrock", "ollama"]]
    routes: ClassVar[re.Pattern[str]]
    """It matches the end of a route, since clients differ in the versions that they put before it."""

    def can_send_raw(self, call: SentCall, streamed: bool) -> bool:
        """Whether the real API can deliver a call whose arguments the model wrote as this malformed text."""
        return True

    def asks_model(self, request: Request) -> bool:
        return True

    def look_up(self, request: Request) -> Json:
        """The reply to a request that does not ask the model, such as a count of tokens."""
        raise Unserved("no such route")

    @abstractmethod
    def parse(self, request: Request) -> Conversation: ...

    @abstractmethod
    def check(self, request: Request, messages: Sequence[Message]) -> None:
        """Raises `BadHistory` where the vendor would refuse the history."""

    @abstractmethod
    def call_id(self, request: Request, call: SentCall) -> str | None: ...

    @abstractmethod
    def whole(self, request: Request, answer: Answer) -> Json: ...

    @abstractmethod
    def stream(self, request: Request, answer: Answer) -> Stream: ...

    @abstractmethod
    def error(self, refusal: Refusal) -> Json: ...


def refuse(
    *problems: str | None, status: int = 400, param: str | None = None, code: str | None = None
) -> None:
    """With the first problem that a check found, if any did."""
    if problem := next(filter(None, problems), None):
        raise BadHistory(problem, status, param, code)


def fresh_signature() -> str:
    """Base64 of bytes that are no text, as a vendor's is. It has no digit for an edit of the store to hit."""
    return "++//" + "".join(secrets.choice(string.ascii_letters) for _ in range(32))


def texts(content: str | Iterable[Json] | None) -> list[str]:
    """Of content that is a string or a list of parts."""
    content = content or ""
    return [content] if isinstance(content, str) else [part.get("text") or "" for part in content]


def merged(messages: Iterable[Message]) -> list[Message]:
    """With each run of the assistant's messages as one answer."""
    kept: list[Message] = []
    for message in messages:
        if kept and kept[-1].role == message.role == "assistant":
            last = kept.pop()
            message = Message("assistant", [*last.parts, *message.parts], [*last.calls, *message.calls])
        kept.append(message)
    return kept


def halves(text: AnyStr) -> list[AnyStr]:
    """Two deltas, so that a client has to put a streamed value together."""
    middle = len(text) // 2
    return [half for half in (text[:middle], text[middle:]) if half]


def named_events(events: Sequence[Json], end_of_block: str, before: int) -> Stream:
    """`before` counts the blocks that precede the first call, such as the model's reasoning."""
    frames = [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n".encode() for each in events]
    ends = [number for number, each in enumerate(events, 1) if each["type"] == end_of_block]
    return Stream(EVENT_STREAM, frames, ends[before])
