"""The phases of a case, one row each: what must hold before it, what it needs of a framework, and what it does."""

from dataclasses import dataclass
from typing import Literal

from fwbench.worker import Mechanism

State = Literal["new", "paused", "decided", "delivered", "killed"]
"""Where a run stands. `decided`: it is paused and the approver has answered. `delivered`: it was given decisions."""
Action = Literal["start", "cancel", "recover", "resume", "tamper", "tamper-store", "forge"]
"""What a worker is asked to do."""
TAMPER_ACTIONS = ("tamper", "tamper-store", "forge")


@dataclass(frozen=True)
class PhaseKind:
    after: State
    action: Action
    mechanism: Mechanism | None = None
    decisions: Literal["held", "last", "none"] | None = None
    """What a resume delivers: the approver's latest answers, those that were delivered before, or nothing."""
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
}
