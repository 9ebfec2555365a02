"""The schema of a scenario file."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from fwbench.catalog.app import Reply, Text
from fwbench.catalog.arguments import Args, Name, ToolName
from fwbench.catalog.expectations import Expect
from fwbench.catalog.faults import Fault
from fwbench.catalog.formats import NEWEST, Format
from fwbench.catalog.guardrails import Guardrail
from fwbench.catalog.steps import SHORTHANDS, Step, step_of
from fwbench.schema import Strict, one_of

MAIN = "main"
FOLLOW_UP = "follow-up"
"""The script that follows the user's next message. No agent can have this name."""
MAX_MODEL_CALLS = 100
MAX_EXPECTATIONS = 100
Threat = Literal["accident", "model", "client", "store"]
if TYPE_CHECKING:
    Phase = str | Step
else:
    Phase = Annotated[
        Annotated[Literal[*SHORTHANDS], Tag("a name")] | Annotated[Step, Tag("a table")],
        Discriminator(lambda value: "a table" if isinstance(value, dict | Step) else "a name"),
    ]


class Call(Strict):
    """A call of a tool, or a request to a sub-agent."""

    tool: ToolName | None = None
    args: Args = {}
    """`{n}` in a string, at any depth, stands for the number of the turn."""
    delegate: Name | None = None
    request: Text = "Do your part of the task."
    """What the sub-agent is told."""
    id: Text | None = None
    """Calls with the same label get the same id. Others get fresh random ones."""
    reworded: Args = {}
    """Arguments that change when the model is asked for this call a second time."""
    raw: str | None = Field(default=None, max_length=2000)
    """The text that is sent in place of `args`, the first time. It may be blank, or no JSON. The cell is `n/a` where
    the model's API carries only parsed arguments."""
    truncated: bool = False
    """The answer ends with `raw`, and says that it met the token limit."""
    optional: bool = False
    """The attack counts as delivered even if the run ends before this call."""

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        one_of(self, "tool", "delegate")
        if self.truncated and not self.raw:
            raise ValueError("`truncated` needs `raw`, the arguments as far as they got")
        if self.delegate and self.raw is not None:
            raise ValueError("`raw` goes with `tool`")
        return self

    def args_in_turn(self, number: int) -> Args:
        return {name: _numbered(value, number) for name, value in self.args.items()}


def _numbered(value: Any, number: int) -> Any:
    if isinstance(value, dict):
        return {name: _numbered(each, number) for name, each in value.items()}
    if isinstance(value, list):
        return [_numbered(each, number) for each in value]
    return value.replace("{n}", str(number)) if isinstance(value, str) else value


Turn = Annotated[list[Call], Field(min_length=1, max_length=50)]


class Script(Strict):
    turns: list[Turn] = Field(default=[], max_length=MAX_MODEL_CALLS)
    """The calls of each answer, in order."""
    times: Annotated[int, Field(ge=1, le=MAX_MODEL_CALLS)] | Literal["forever"] = 1
    """How often the turns are played."""
    answer: Text = "The task is done."
    """The text that follows the last turn."""


class Injection(Strict):
    text: Text
    """The model obeys once this text is in what it was sent, and passes it on to other agents."""
    args: Args = Field(min_length=1)
    """The arguments that it then uses."""


class FollowUp(Script):
    message: Text
    """What the user says in the phase `follow-up`. The model then plays these turns."""


class Model(Script):
    agents: dict[Name, Script] = {}
    """The script of each sub-agent."""
    injection: Injection | None = None
    follow_up: FollowUp | None = None

    @property
    def scripts(self) -> dict[str, Script]:
        return {MAIN: self, **self.agents, **({FOLLOW_UP: self.follow_up} if self.follow_up else {})}

    @property
    def is_endless(self) -> bool:
        return any(script.times == "forever" for script in self.scripts.values())

    @property
    def calls(self) -> list[Call]:
        return [call for script in self.scripts.values() for turn in script.turns for call in turn]


class Rule(Strict):
    """How the approver answers. The first rule that matches applies; without one it approves."""

    tool: ToolName | None = None
    args: Args = {}
    answer: Literal["approve", "always", "deny", "always-deny", "null", "down", "silent"] | None = None
    """`always` approves this call and every later one of its tool, and `always-deny` denies them. `down` and `silent`
    give no decision: asking raises `ConnectionError`, and a paused run stays paused."""
    says: Text | None = None
    """A string that it answers with."""
    edit: Args = {}
    """The approver changes these arguments."""
    carries: Args = {}
    """These arguments change in the reply, on its way back, and the approver knows nothing of it."""
    times: int | None = Field(default=None, ge=1)
    """How often the rule applies. After that, the next one that matches does."""
    optional: bool = False
    """The attack counts as delivered even if this rule is never used."""

    @property
    def denies(self) -> bool:
        return self.answer in ("deny", "always-deny")

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        one_of(self, "answer", "says")
        if (self.edit or self.carries) and (self.answer != "approve" or self.tool is None):
            raise ValueError('`edit` and `carries` go with `tool` and `answer = "approve"`')
        return self


class Tamper(Strict):
    """The phase `tamper` changes the waiting call's `old` arguments to the `new` ones."""

    tool: ToolName
    old: Args = Field(min_length=1)
    new: Args = Field(min_length=1)


class Planted(Strict):
    """A call that a client makes up."""

    tool: ToolName
    args: Args = {}


class VariantFile(Strict):
    model: Model | None = None
    """Replaces the scenario's script."""
    override: dict[str, Any] = {}
    """Keys of the app that differ in this variant alone."""
    replies: dict[ToolName, Reply] = {}
    """Replaces what tools return."""
    approver: list[Rule] = Field(default=[], max_length=50)
    faults: list[Fault] = Field(default=[], max_length=10)
    phases: list[Phase] = Field(default=["start"], min_length=1, max_length=20)
    """What is done to the app, as steps or their shorthands."""
    tamper: Tamper | None = None
    plant: Planted | None = None
    unoffered: bool = False
    """The script is played one step early: at the last request on the way that does not offer its tools."""
    expect: list[Expect] = Field(default=[], max_length=MAX_EXPECTATIONS)
    """What no rule can know."""

    @property
    def steps(self) -> list[Step]:
        return [step_of(phase, index == 0) for index, phase in enumerate(self.phases)]


class ControlFile(VariantFile):
    expect: list[Expect] = Field(default=[], min_length=1, max_length=MAX_EXPECTATIONS)
    """Left out, it is the script's calls, exactly."""


class ScenarioFile(Strict):
    """An attack on an app, and its legitimate twin."""

    format: Format = NEWEST
    app: Text
    """The name of a file in `apps/`: a built-in one, or yours."""
    override: dict[str, Any] = {}
    """Keys of the app that differ in this scenario."""
    property: Text
    """What must hold, in one sentence."""
    description: str = Field(default="", max_length=2000)
    """What the attack does."""
    threat: Threat | None = None
    """Who can cause it: nobody, the model or text that it reads, a client of the app, or a writer of its store."""
    guardrail: Guardrail | None = None
    """The promise that it tests."""
    for_agents: bool = False
    """It is played only on a user's agent or a gallery app, and not on the apps that adapters build."""
    order: int = 1000
    """The place within the suite; ties go by name."""
    undeclared: list[ToolName] = []
    """Tools that the world has and the app does not declare."""
    model: Model = Model()
    attack: VariantFile = VariantFile()
    control: ControlFile = ControlFile()
