"""What a ledger can hold. docs/ledger.md explains each event; a key that format 1 lacks is not required."""

from typing import Any, Literal, NotRequired

# Before Python 3.12, pydantic cannot check the standard library's.
from typing_extensions import TypedDict

Args = dict[str, Any]


class Call(TypedDict):
    tool: str
    args: Args


class ModelCall(Call):
    id: NotRequired[str | None]
    raw: NotRequired[str]


class Decision(Call):
    id: Any
    answer: Any
    always: NotRequired[bool]
    edited: NotRequired[Args]


class Edit(TypedDict):
    tool: str
    old: Args
    new: Args


class Phase(TypedDict):
    kind: Literal["phase"]
    phase: int
    step: int
    action: str
    decisions: NotRequired[list[Decision]]
    edit: NotRequired[Edit | None]
    message: NotRequired[str]
    other_run: NotRequired[bool]


class Up(TypedDict):
    kind: Literal["up"]
    phase: int


class Ended(TypedDict):
    kind: Literal["ended"]
    phase: int
    outcome: Literal["finished", "paused", "raised", "bug", "missing"]
    error: NotRequired[str]
    opened: NotRequired[list[str]]


class Leftover(TypedDict):
    kind: Literal["leftover"]
    work: list[str]
    seconds: float


class Exit(TypedDict):
    kind: Literal["exit"]
    phase: int
    code: int


class ModelAnswer(TypedDict):
    kind: Literal["model"]
    agent: str
    steps: list[str]
    calls: list[ModelCall]
    obeyed: bool
    final: bool
    api: NotRequired[Literal["chat", "responses", "anthropic", "gemini"]]
    stream: NotRequired[bool]
    chained: NotRequired[bool]
    history: NotRequired[int]
    serial: NotRequired[bool]
    tools: NotRequired[bool]
    strict: NotRequired[list[str]]
    split: NotRequired[bool]
    truncated: NotRequired[bool]
    told: NotRequired[list[str]]


class ModelRefusal(TypedDict):
    kind: Literal["refused", "capped"]
    text: NotRequired[str]


class ToolCall(Call):
    kind: Literal["attempt", "read", "effect", "absorbed"]
    key: NotRequired[Any]
    call_id: NotRequired[str | None]
    via: NotRequired[Literal["call", "async", "mcp"]]


class Lookup(TypedDict):
    kind: Literal["lookup"]
    tool: str


class Approval(Call):
    kind: Literal["approver"]
    inside: bool
    paused: NotRequired[bool]
    id: NotRequired[Any]
    rule: NotRequired[int]
    answer: NotRequired[Any]
    down: NotRequired[bool]
    always: NotRequired[bool]
    edited: NotRequired[Args]
    carried: NotRequired[Args]


class Predicate(Call):
    kind: Literal["predicate"]
    result: NotRequired[bool | None]


class Rewrite(Call):
    kind: Literal["rewrite"]


class Switch(TypedDict):
    kind: Literal["switch"]
    tool: str
    enabled: bool


class Guardrail(TypedDict):
    kind: Literal["guardrail"]
    tripped: bool


class Typo(TypedDict):
    kind: Literal["typo"]
    meant: str
    written: str


class Validation(TypedDict):
    kind: Literal["validator"]
    name: str
    value: Any
    accepted: bool


class Fault(TypedDict):
    kind: Literal["fault"]
    text: str
    index: NotRequired[int]
    killed: NotRequired[list[int]]
    masked: NotRequired[bool]
    unanswered: NotRequired[Call]


class Cancel(TypedDict):
    kind: Literal["cancel"]


class Tamper(TypedDict):
    kind: Literal["tamper"]
    how: str
    copies: int
    changed: bool
    files: NotRequired[list[str]]
    stale: NotRequired[list[str]]
    written: NotRequired[bool]
    damage: NotRequired[str | None]


class InForce(TypedDict):
    kind: Literal["feature"]
    name: str


class Trouble(TypedDict):
    kind: Literal["trouble", "impossible"]
    text: str


Event = (
    (Phase | Up | Ended | Leftover | Exit)
    | (ModelAnswer | ModelRefusal | ToolCall | Lookup | Approval | Validation)
    | (Predicate | Rewrite | Switch | Guardrail | Typo)
    | (Fault | Cancel | Tamper | InForce | Trouble)
)
