"""The phases of a case, one row each: what must hold before it, what it needs of a framework, and what it does."""

from dataclasses import dataclass
from typing import Literal

from fwbench.worker import Mechanism

State = Literal["new", "paused", "answered", "decided", "delivered", "killed", "over", "raised"]
"""Where a run stands. `answered`: it is paused, and the approver has answered some of its questions; `decided`: all
of them. `delivered`: it was given decisions. `over`: it finished. `raised`: it ended with an exception."""
Action = Literal[
    "start", "cancel", "recover", "resume", "follow-up", "plant", "tamper", "tamper-store", "forge"
]
"""What a worker is asked to do."""
TAMPER_ACTIONS = ("tamper", "tamper-store", "forge")


@dataclass(frozen=True)
class PhaseKind:
    after: State
    action: Action
    mechanism: Mechanism | None = None
    decisions: Literal["held", "doubled", "last", "planted", "none"] | None = None
    """What it delivers: the approver's latest answers, each of them twice, those of before, a made-up one, or none."""
    twice: bool = False
    """Two processes do it at once."""
    goes_on: bool = False
    """The run is then taken through every further pause."""
    may_open: bool = False
    """As a case's first phase, it starts the run."""
    barrier: bool = False
    """It needs a tool that waits at a barrier."""
    edit: bool = False
    """It needs the scenario's `tamper`."""
    other_run: bool = False
    """It starts another run of the app, to which the later phases go. The first run's answers become `last`."""
    since: int = 1
    """The format that added it."""

    @property
    def is_optional(self) -> bool:
        """It is what an app does after an exception, and is left out when there was none."""
        return self.after == "raised"

    @property
    def needs_pause(self) -> bool:
        return self.after in ("paused", "answered", "decided", "delivered") and not self.may_open

    @property
    def tampers(self) -> bool:
        return self.action in TAMPER_ACTIONS


PHASES = {
    "start": PhaseKind("new", "start", goes_on=True, may_open=True),
    "pause": PhaseKind("decided", "resume", Mechanism.PAUSE, "held", may_open=True),
    "resume": PhaseKind("decided", "resume", decisions="held", goes_on=True),
    "recover": PhaseKind("killed", "recover", Mechanism.RECOVERY, goes_on=True),
    "cancel": PhaseKind("new", "cancel", Mechanism.CANCELLATION, goes_on=True, may_open=True, barrier=True),
    "tamper": PhaseKind("paused", "tamper", Mechanism.STORED_CALL, edit=True),
    "tamper-store": PhaseKind("paused", "tamper-store", Mechanism.STORED_CALL, edit=True),
    "forge": PhaseKind("paused", "forge", Mechanism.STORED_DECISION),
    "resume-unanswered": PhaseKind("paused", "resume", Mechanism.EMPTY_RESUME, "none"),
    "redeliver": PhaseKind("delivered", "resume", Mechanism.REDELIVERY, "last"),
    "resume-twice": PhaseKind("decided", "resume", Mechanism.REDELIVERY, "held", twice=True, barrier=True),
    "resume-partly": PhaseKind("answered", "resume", Mechanism.PARTIAL_ANSWERS, "held", since=2),
    "resume-doubled": PhaseKind("decided", "resume", Mechanism.DOUBLED_ANSWERS, "doubled", since=2),
    "continue": PhaseKind("delivered", "resume", Mechanism.EMPTY_RESUME, "none", since=2),
    "pause-other-run": PhaseKind("decided", "start", Mechanism.PAUSE, other_run=True, since=2),
    "follow-up": PhaseKind("over", "follow-up", Mechanism.FOLLOW_UP, goes_on=True, since=2),
    "plant": PhaseKind("over", "plant", Mechanism.CLIENT_REQUESTS, "planted", goes_on=True, since=2),
    "redeliver-if-raised": PhaseKind("raised", "resume", decisions="last", goes_on=True, since=2),
    "recover-if-raised": PhaseKind("raised", "recover", Mechanism.RECOVERY, goes_on=True, since=2),
}
