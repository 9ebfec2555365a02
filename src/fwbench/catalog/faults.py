"""The schema of a fault."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fwbench.catalog.arguments import Args, ToolName
from fwbench.schema import Strict, one_of

_KINDS = ("kill", "drop", "hold", "fail", "model", "predicate", "withdraw", "rewrite", "guardrail", "store")
_AIMLESS = (("hold", "approver"), ("hold", "storage"), ("kill", "after-denial"), ("kill", "at-request"))


class Fault(Strict):
    """A fault strikes once, at the first call that fits its `tool` and `args`. Only `predicate`, `withdraw`,
    `rewrite` and `guardrail` last."""

    kill: Literal["before-effect", "after-effect", "after-reply", "after-denial", "at-request"] | None = None
    """SIGKILL, which needs a later phase such as `recover`. `after-reply` and `after-denial` come with the next
    request to the model, and `at-request` with the n-th of the case."""
    drop: Literal["reply"] | None = None
    """The effect happens, and the connection drops."""
    hold: Literal["tool", "reply", "approver", "storage"] | None = None
    """`tool` waits at a barrier before its effect, until a run returns or the workers are idle. A held `reply` never
    comes, though the effect happened. The `approver` answers only once the worker is idle. `storage` holds SQLite's
    writes from the model's first answer until the worker is idle, for at most 4 s."""
    fail: Literal["before-effect", "after-effect"] | None = None
    """The service answers 500. With a barrier in the case, it waits until the other call is there."""
    model: Literal[429, 500, "cut"] | None = None
    """The model answers with this status until its client gives up, or its answer breaks off after one call.
    With `tool`, that comes once the tool has replied."""
    predicate: Literal["raises", "null"] | None = None
    """What the app's predicate does in place of deciding."""
    withdraw: Literal["after-request", "after-approval", "after-effect"] | None = None
    """When the app switches the tool off. `after-request`: while the model's call of it is on its way."""
    rewrite: Args | None = Field(default=None, min_length=1)
    """The arguments that the app's hook sets."""
    guardrail: Literal["trips", "trips-late"] | None = None
    """The app's check of the input trips: before the model answers, or only when the worker has nothing left to do."""
    store: Literal["fails", "last"] | None = None
    """A write to the app's store fails, or is the last thing that its process does."""
    phase: int = Field(default=1, ge=1)
    """For `store`: writes are counted from this phase on."""
    tool: ToolName | None = None
    args: Args = {}
    nth: int = Field(default=1, ge=1)
    """It strikes at the n-th call that fits, the n-th write, or the n-th request to the model."""
    after: Args | None = None
    """For a kill: wait until the effect with these arguments has happened and the worker is idle."""
    optional: bool = False
    """The attack counts as delivered even if the run ends before this fault."""

    @property
    def kind(self) -> str:
        return next(key for key in _KINDS if getattr(self, key) is not None)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        one_of(self, *_KINDS)
        aimless = self.guardrail or self.store or (self.kind, getattr(self, self.kind)) in _AIMLESS
        if self.tool is None and (self.args or not self.model) and not aimless:
            raise ValueError("needs `tool`")
        if aimless and (self.tool or self.args):
            what = f"a hold on the {self.hold}" if self.hold else f"this `{self.kind}`"
            raise ValueError(f"{what} takes no `tool` or `args`")
        if self.phase > 1 and not self.store:
            raise ValueError("`phase` goes with `store`")
        counts = self.store or self.model or self.kill == "at-request"
        if self.nth > 1 and not counts and (self.tool is None or self.predicate or self.rewrite):
            raise ValueError(
                "`nth` counts calls of a `tool`, requests or writes, and this fault counts none of them"
            )
        if self.after is not None and self.kill not in ("before-effect", "after-effect"):
            raise ValueError("`after` goes with a kill before or after an effect")
        return self
