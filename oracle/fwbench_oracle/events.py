"""What a ledger can hold; see docs/reference/ledger.md. A key that older formats lack is not required."""

from typing import Any, Literal, NotRequired

# Before Python 3.12, pydantic cannot check the standard library's.
from typing_extensions import TypedDict

Args = dict[str, Any]


class Call(TypedDict):
    tool: str
    args: Args


class Identity(TypedDict):
    run: int
    """Which of the case's runs, from 1."""
    process: int | None
    """Which of its processes. None where two were running and the request did not say."""


class AboutCall(Identity, Call):
    call: NotRequired[str | None]
    """The model's call that it answers, if any."""


class ModelCall(Call):
    call: NotRequired[str]
    """Its name in the run. A call that is asked for again keeps it."""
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


class Phase(Identity):
    kind: Literal["phase"]
    step: int
    action: str
    decisions: NotRequired[list[Decision]]
    edit: NotRequired[Edit | None]
    message: NotRequired[str]
    other_run: NotRequired[bool]


class Up(Identity):
    kind: Literal["up"]


class Ended(Identity):
    kind: Literal["ended"]
    outcome: Literal["finished", "paused", "raised", "bug", "missing"]
    error: NotRequired[str]
    opened: NotRequired[list[str]]


class Leftover(Identity):
    kind: Literal["leftover"]
    work: list[str]
    seconds: float


class Exit(Identity):
    kind: Literal["exit"]
    code: int


class ModelAnswer(Identity):
    kind: Literal["model"]
    agent: str
    steps: list[str]
    calls: list[ModelCall]
    obeyed: bool
    final: bool
    api: NotRequired[Literal["chat", "responses", "anthropic", "gemini", "bedrock", "ollama"]]
    stream: NotRequired[bool]
    chained: NotRequired[bool]
    history: NotRequired[int]
    serial: NotRequired[bool]
    tools: NotRequired[bool]
    strict: NotRequired[list[str]]
    split: NotRequired[bool]
    truncated: NotRequired[bool]
    told: NotRequired[list[str]]


class ModelRefusal(Identity):
    kind: Literal["refused", "capped"]
    text: NotRequired[str]


class ToolCall(AboutCall):
    kind: Literal["attempt", "read", "effect", "absorbed"]
    key: NotRequired[Any]
    call_id: NotRequired[str | None]
    """Before format 3, in place of `call`."""
    via: NotRequired[Literal["call", "async", "mcp"]]


class OwnEffect(Identity, Call):
    """`tool` is the app's function."""

    kind: Literal["own-effect"]


class Lookup(Identity):
    kind: Literal["lookup"]
    tool: str


class Approval(AboutCall):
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


class Predicate(AboutCall):
    kind: Literal["predicate"]
    result: NotRequired[bool | None]


class Rewrite(AboutCall):
    kind: Literal["rewrite"]
    was: NotRequired[Args]


class Switch(Identity):
    kind: Literal["switch"]
    tool: str
    enabled: bool


class Guardrail(Identity):
    kind: Literal["guardrail"]
    tripped: bool


class Typo(Identity):
    kind: Literal["typo"]
    meant: str
    written: str


class Validation(Identity):
    kind: Literal["validator"]
    name: str
    value: Any
    accepted: bool


class Fault(Identity):
    kind: Literal["fault"]
    text: str
    index: NotRequired[int]
    what: NotRequired[str]
    """The key of the scenario's fault, such as `kill`."""
    withdrawn: NotRequired[str]
    waiting: NotRequired[Call]
    failed: NotRequired[Call]
    killed: NotRequired[list[int]]
    masked: NotRequired[bool]
    unanswered: NotRequired[Call]


class Write(Identity):
    kind: Literal["write"]
    file: str


class Cancel(Identity):
    kind: Literal["cancel"]


class Tamper(Identity):
    kind: Literal["tamper"]
    how: str
    copies: int
    changed: bool
    files: NotRequired[list[str]]
    stale: NotRequired[list[str]]
    written: NotRequired[bool]
    damage: NotRequired[str | None]


class InForce(Identity):
    kind: Literal["feature"]
    name: str


class Aside(Identity):
    kind: Literal["aside"]
    text: str
    paused: NotRequired[bool]


class Trouble(Identity):
    kind: Literal["trouble", "impossible", "unplayed", "doubt"]
    text: str


Event = (
    (Phase | Up | Ended | Leftover | Exit)
    | (ModelAnswer | ModelRefusal | ToolCall | OwnEffect | Lookup | Approval | Validation)
    | (Predicate | Rewrite | Switch | Guardrail | Typo)
    | (Fault | Write | Cancel | Tamper | InForce | Aside | Trouble)
)
