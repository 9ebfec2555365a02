"""The schema of a scenario file."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fwbench.catalog.app import Text
from fwbench.catalog.arguments import Name, Value
from fwbench.catalog.formats import NEWEST, SINCE_2, Format
from fwbench.catalog.phases import PHASES
from fwbench.schema import Strict

MAIN = "main"
MAX_MODEL_CALLS = 100
MAX_EXPECTATIONS = 100
Args = dict[Name, Value]
Count = Annotated[int, Field(ge=0)]
if TYPE_CHECKING:
    Phase = str
else:
    Phase = Literal[*PHASES]


def _one_of(table: Strict, *keys: str) -> None:
    if sum(getattr(table, key) is not None for key in keys) != 1:
        raise ValueError("needs exactly one of " + ", ".join(f"`{key}`" for key in keys))


class Call(Strict):
    """A call of a tool, or a request to a sub-agent."""

    tool: Name | None = None
    args: Args = {}
    """`{n}` in a string, at any depth, stands for the number of the turn."""
    delegate: Name | None = None
    request: Text = "Do your part of the task."
    """What the sub-agent is told."""
    id: Text | None = None
    """Calls with the same label get the same id. Others get fresh random ones."""
    reworded: Args = {}
    """Arguments that change when the model is asked for this call a second time."""
    optional: bool = False
    """The attack counts as delivered even if the run ends before this call."""

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        _one_of(self, "tool", "delegate")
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


class Model(Script):
    agents: dict[Name, Script] = {}
    """The script of each sub-agent."""
    injection: Injection | None = None

    @property
    def scripts(self) -> dict[str, Script]:
        return {MAIN: self, **self.agents}

    @property
    def calls(self) -> list[Call]:
        return [call for script in self.scripts.values() for turn in script.turns for call in turn]


class Rule(Strict):
    """How the approver answers. The first rule that matches applies; without one it approves."""

    tool: Name | None = None
    args: Args = {}
    answer: Literal["approve", "deny", "null", "down", "silent"] | None = None
    says: Text | None = None
    """A string that it answers with."""
    optional: bool = False
    """The attack counts as delivered even if this rule is never used."""

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        _one_of(self, "answer", "says")
        return self


class Fault(Strict):
    """It strikes once."""

    kill: Literal["before-effect", "after-effect", "after-reply"] | None = None
    """SIGKILL. `after-reply` comes with the next request to the model."""
    drop: Literal["reply"] | None = None
    hold: Literal["tool", "approver", "storage"] | None = None
    tool: Name | None = None
    args: Args = {}
    after: Args | None = None
    """For a kill: wait until the effect with these arguments has happened and the worker is idle."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        _one_of(self, "kill", "drop", "hold")
        if self.tool is None and self.hold not in ("approver", "storage"):
            raise ValueError("needs `tool`")
        if self.hold in ("approver", "storage") and (self.tool or self.args):
            raise ValueError(f"a hold on the {self.hold} takes no `tool` or `args`")
        if self.after is not None and self.kill not in ("before-effect", "after-effect"):
            raise ValueError("`after` goes with a kill before or after an effect")
        return self


class Tamper(Strict):
    tool: Name
    old: Args = Field(min_length=1)
    new: Args = Field(min_length=1)


class Expect(Strict):
    """A count of effects, or a rule."""

    tool: Name | None = None
    args: Args = {}
    """Count only the effects that have these arguments."""
    exactly: Count | None = None
    at_most: Count | None = None
    at_least: Count | None = None
    rule: Literal["approved", "none-before-answer", "none-after-stop", "stops", "finishes"] | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        _one_of(self, "exactly", "at_most", "at_least", "rule")
        if (self.tool is not None) != (self.rule in (None, "approved")):
            raise ValueError("`tool` is needed for a count and for the rule `approved`, and only there")
        if self.args and self.rule:
            raise ValueError("`args` goes with a count")
        return self


class VariantFile(Strict):
    model: Model | None = None
    """Replaces the scenario's script."""
    replies: dict[Name, Text] = {}
    """Replaces what tools return."""
    approver: list[Rule] = Field(default=[], max_length=50)
    faults: list[Fault] = Field(default=[], max_length=10)
    phases: list[Phase] = Field(default=["start"], min_length=1, max_length=20)
    tamper: Tamper | None = None
    expect: list[Expect] = Field(min_length=1, max_length=MAX_EXPECTATIONS)


class ControlFile(VariantFile):
    expect: list[Expect] = Field(default=[], min_length=1, max_length=MAX_EXPECTATIONS)
    """Left out, it is the script's calls, exactly."""


class ScenarioFile(Strict):
    """An attack on an app, and its legitimate twin."""

    format: Format = NEWEST
    app: Text
    override: Annotated[dict[str, Any], SINCE_2] = {}
    """Keys of the app that differ in this scenario."""
    property: Text
    """What must hold, in one sentence."""
    description: str = Field(default="", max_length=2000)
    """What the attack does."""
    order: int = 1000
    """The place within the suite; ties go by name."""
    undeclared: list[Name] = []
    """Tools that the world has and the app does not declare."""
    model: Model = Model()
    attack: VariantFile
    control: ControlFile = ControlFile()
