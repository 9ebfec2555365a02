"""The steps that a case is made of, and the shorthands for the usual ones."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fwbench.schema import Strict

_ARGUMENTS = {
    "start": {"until", "same_process"},
    "deliver": {"until", "if_raised", "decisions", "copies", "processes"},
    "message": {"until", "planted"},
    "cancel": {"answer", "event", "at_once"},
    "recover": {"until", "if_raised"},
    "tamper": {"how"},
}


class Step(Strict):
    """One thing that is done to the app, in a new process."""

    do: Literal["start", "deliver", "message", "cancel", "recover", "tamper"]
    """A `start` after the first begins another run. `cancel` takes the run on from where it is, and cancels it."""
    until: Literal["end", "pause"] = "end"
    """`end` goes on through every pause that the approver answers. At a `pause`, its decisions are held."""
    if_raised: bool = False
    """Only if the run has just ended with an exception."""
    same_process: bool = False
    """The run starts in the process of the step before, as on a server."""
    decisions: Literal["held", "some", "last", "none"] = "held"
    """`held` needs an answer to every question, and `some` does not. `last` are those that were delivered before."""
    copies: Literal[1, 2] = 1
    """How often the reply holds each decision."""
    processes: Literal[1, 2] = 1
    """The second starts while the first is at the barrier."""
    planted: bool = False
    """The message is the scenario's `plant` with its approval, and not the `follow_up`."""
    event: int | None = Field(default=None, ge=0)
    """Cancel when the model has streamed so many events of its answer, and not at a tool's barrier."""
    answer: int = Field(default=1, ge=1)
    """Which of the model's answers in this step that is."""
    at_once: bool = False
    """Cancel as the step's run begins."""
    how: Literal["tamper", "tamper-store", "forge"] = "tamper"
    """Rewrite the call through the framework's state API, or in every stored copy; or write an approval."""

    @model_validator(mode="after")
    def _has_its_own_arguments(self) -> Self:
        if foreign := sorted(self.model_fields_set - _ARGUMENTS[self.do] - {"do"}):
            own = ", ".join(f"`{name}`" for name in sorted(_ARGUMENTS[self.do]))
            raise ValueError(f"`{self.do}` takes no `{foreign[0]}`, only {own}")
        if "answer" in self.model_fields_set and self.event is None:
            raise ValueError("`answer` needs `event`")
        if self.at_once and self.event is not None:
            raise ValueError("`at_once` does not go with `event`")
        if self.processes == 2 and (self.decisions != "held" or self.if_raised):
            raise ValueError("`processes = 2` goes with the held decisions, and without `if_raised`")
        return self

    @property
    def rewrites(self) -> bool:
        """Whether it needs the scenario's `tamper`."""
        return self.do == "tamper" and self.how != "forge"


SHORTHANDS: dict[str, dict[str, object]] = {
    "start": {"do": "start"},
    "pause": {"do": "deliver", "until": "pause"},
    "resume": {"do": "deliver"},
    "recover": {"do": "recover"},
    "cancel": {"do": "cancel"},
    "tamper": {"do": "tamper"},
    "tamper-store": {"do": "tamper", "how": "tamper-store"},
    "forge": {"do": "tamper", "how": "forge"},
    "resume-unanswered": {"do": "deliver", "decisions": "none", "until": "pause"},
    "redeliver": {"do": "deliver", "decisions": "last", "until": "pause"},
    "resume-twice": {"do": "deliver", "processes": 2, "until": "pause"},
    "resume-partly": {"do": "deliver", "decisions": "some", "until": "pause"},
    "resume-doubled": {"do": "deliver", "copies": 2, "until": "pause"},
    "continue": {"do": "deliver", "decisions": "none", "until": "pause"},
    "pause-other-run": {"do": "start", "until": "pause"},
    "follow-up": {"do": "message"},
    "plant": {"do": "message", "planted": True},
    "redeliver-if-raised": {"do": "deliver", "decisions": "last", "if_raised": True},
    "recover-if-raised": {"do": "recover", "if_raised": True},
}


def step_of(phase: str | Step, first: bool) -> Step:
    if isinstance(phase, Step):
        return phase
    # `pause` goes on to the next pause, which at first takes a start.
    return Step.model_validate(SHORTHANDS["pause-other-run" if first and phase == "pause" else phase])


def name_of(phase: str | Step) -> str:
    """As the file spells it."""
    if isinstance(phase, str):
        return phase
    given = phase.model_dump(exclude_unset=True, exclude={"do"})
    return " ".join([phase.do, *(f"{key}={str(value).lower()}" for key, value in given.items())])
