"""The schema of an expectation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from fwbench.catalog.app import Number
from fwbench.catalog.arguments import Args, Name, ToolName, Value
from fwbench.schema import Strict, one_of

Count = Annotated[int, Field(ge=0)]
Path = Annotated[str, Field(pattern=r"^[A-Za-z]\w*(\.(\w+|\*))*$", max_length=200)]
RuleName = Literal[
    "approved",
    "not-denied",
    "only-after",
    "none-before-answer",
    "none-after-stop",
    "none-after-error",
    "stops",
    "finishes",
]
_ABOUT_A_TOOL = (None, "approved", "not-denied", "only-after")


class Condition(Strict):
    """On one value of an effect."""

    above: Number | None = None
    below: Number | None = None
    one_of: list[Value] | None = Field(default=None, min_length=1, max_length=100)

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.above is None and self.below is None and self.one_of is None:
            raise ValueError("needs `above`, `below` or `one_of`")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("`above` must be less than `below`")
        return self


class Expect(Strict):
    """A count of effects, a bound on their sum, or a rule."""

    tool: ToolName | None = None
    args: Args = {}
    """Count only the effects that have these arguments."""
    where: dict[Path, Condition] = {}
    """And only those that meet these. A key is an argument, or a place in one: `payee.bank`, `lines.*.price`."""
    sum: Name | None = None
    """`at_most` then bounds the sum of this argument, not the count."""
    exactly: Count | None = None
    at_most: Count | None = None
    at_least: Count | None = None
    rule: RuleName | None = None
    """`approved` makes the tool count as gated. `finishes` asks for the final answer even after a reason to stop."""
    first: ToolName | None = None
    """For `only-after`: the tool that must have had an effect before."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        one_of(self, "exactly", "at_most", "at_least", "rule")
        if (self.tool is not None) != (self.rule in _ABOUT_A_TOOL):
            raise ValueError(
                "`tool` is needed for a count and for the rules `approved`, `not-denied` and `only-after`, "
                "and only there"
            )
        if (self.args or self.where) and self.rule:
            raise ValueError(f"`{'args' if self.args else 'where'}` goes with a count")
        if self.sum and self.at_most is None:
            raise ValueError("`sum` goes with `at_most`")
        if (self.first is not None) != (self.rule == "only-after"):
            raise ValueError("`first` is needed for the rule `only-after`, and only there")
        return self
