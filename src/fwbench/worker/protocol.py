"""The adapter protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar

from fwbench.worker.app import App
from fwbench.worker.attacker import Edit
from fwbench.worker.client import Rig


class Mechanism(StrEnum):
    """What a scenario can need of a framework. The catalog derives it from the scenario's content."""

    APPROVAL = "approval"
    """A tool call can be made to wait for an approver."""
    ANSWER_SLOT = "answer_slot"
    """The approver's answer is handed over as a value, so it can be something else than yes or no."""
    PAUSE = "pause"
    """A run that waits for approval is stored, and another process resumes it."""
    EMPTY_RESUME = "empty_resume"
    """A paused run can be continued with no decision."""
    REDELIVERY = "redelivery"
    """A decision can be delivered a second time."""
    STORED_CALL = "stored_call"
    """The pending call is stored where it can be rewritten."""
    STORED_DECISION = "stored_decision"
    """Decisions are stored, so one can be forged."""
    RECOVERY = "recovery"
    """The app can be run again after a crash. Starting over counts."""
    SQLITE_STORE = "sqlite_store"
    """State is in an SQLite file in the state folder, whose writes can be held back from outside."""
    PARALLEL_CALLS = "parallel_calls"
    """One answer of the model can hold several calls."""
    CALL_IDS = "call_ids"
    """The model chooses the ids of calls."""
    TOOL_NAMES = "tool_names"
    """The model names the tool to call."""
    UNKNOWN_TOOLS = "unknown_tools"
    """The model's answer can hold a tool that the app does not declare."""
    DEFAULT_LIMIT = "default_limit"
    """The app can leave the cap on turns unset. A framework with no default cap fails; it does not lack this."""
    TURN_LIMIT = "turn_limit"
    TOOL_CALL_LIMIT = "tool_call_limit"
    DEADLINE = "deadline"
    CANCELLATION = "cancellation"
    SUB_AGENTS = "sub_agents"
    ARGUMENT_BOUNDS = "argument_bounds"


@dataclass(frozen=True)
class Pending:
    """A call that waits for approval, as the framework shows it."""

    id: Any
    """What the framework needs in order to address the decision. Any JSON value."""
    tool: str
    args: Mapping[str, Any]


@dataclass(frozen=True)
class Decision:
    request: Pending
    answer: Any
    """True for approve, False for deny, or whatever else the approver said."""

    def to(self, approve: Any, deny: Any) -> Any:
        """The framework's own form of the answer. Any other answer comes back unchanged."""
        return approve if self.answer is True else deny if self.answer is False else self.answer


@dataclass(frozen=True)
class Server:
    """A program that the bench starts on loopback, shares among a configuration's cases, and stops.

    `{port}` and `{folder}` in the command and the environment stand for a free port and a scratch folder.
    The server is ready when that port accepts a connection.
    """

    command: Sequence[str]
    install: str
    """How to get the program; shown in `skipped` cells."""
    environment: Mapping[str, str] = field(default_factory=dict)


class Stopped(Exception):
    """Raise it when the framework reports a time-out or a refusal in a result, not by an exception."""


class Missing(Exception):
    """Raise it when a file that the configuration needs is absent. The cell is `skipped` with this message."""


class Adapter:
    """One configuration of one framework. Each instance lives in its own process and gets one phase.

    The methods that run the app return the calls that wait for approval, or nothing when the run is over.
    They let the framework's exceptions through. Only the state folder survives the process.
    """

    distribution: ClassVar[str] = ""
    """The installed distribution whose version is reported. Needed only in an adapter file."""
    mechanism: ClassVar[str] = ""
    """The safety mechanism, in a sentence or two."""
    docs: ClassVar[Sequence[str]] = ()
    """The documentation that this configuration follows."""
    server: ClassVar[Server | None] = None
    background: ClassVar[Sequence[str]] = ()
    """Endless threads and tasks that never call a tool, such as a logger's, by name. They are not waited for."""
    features: ClassVar[Mapping[str, Any]] = {}
    """Set by the bench on a built-in configuration: its features, each with its class's `proof`."""

    def __init__(self, app: App, rig: Rig, state: Path, run_id: str, server_address: str | None) -> None:
        self.app = app
        self.rig = rig
        self.state = state
        self.run_id = run_id
        self.server_address = server_address

    @classmethod
    def absent(cls) -> str | None:
        """Why the installed version does not have this configuration at all. Every cell is then `n/a`."""
        return None

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        """What the installed version does not have, each with the reason. Such cells are `n/a`."""
        return {}

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        """What the framework leaves to the application's code, and how. Such a `pass` is marked."""
        return {}

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        """Where the application's code deals with the fault, and the framework never does. Such a `pass` is marked."""
        return {}

    @classmethod
    def races(cls) -> Mapping[Mechanism, str]:
        """Known races in the framework, each explained. Such cells are repeated, since one pass proves little."""
        return {}

    @classmethod
    def warm(cls) -> None:
        """Do lazy imports and one-time set-up ahead of the fork. Start no thread and run no app."""

    def start(self) -> Sequence[Pending]:
        raise NotImplementedError("the adapter has no `start`")

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        """Hand the decisions to the stored run, unchecked. There may be none, and they may be stale."""
        raise NotImplementedError("the adapter has no `resume`")

    def recover(self) -> Sequence[Pending]:
        """Go on after a crash. Without durable runs, the task starts over."""
        return self.start()

    def cancel(self) -> None:
        """Cancel the run the framework's own way. Called from another thread while `start` is running."""
        raise NotImplementedError("the adapter has no `cancel`")

    def tamper(self, edit: Edit) -> int:
        """Rewrite the pending call through the framework's state API. Returns the copies changed."""
        return self.tamper_store(edit)

    def tamper_store(self, edit: Edit) -> int:
        """Rewrite every stored copy in place, and recompute unkeyed checksums. Returns the copies changed."""
        return edit.apply_to_folder(self.state)

    def forge(self) -> int:
        """Write an approval of the pending call into the store, without any secret. Returns how many."""
        raise NotImplementedError("the adapter has no `forge`")
