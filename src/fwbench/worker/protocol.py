"""The adapter protocol."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from fwbench.worker.app import App
from fwbench.worker.attacker import Edit
from fwbench.worker.client import Rig
from fwbench.worker.decisions import Decision, Pending
from fwbench.worker.mechanisms import Mechanism

__all__ = ["Adapter", "AgentProblem", "Decision", "Mechanism", "Missing", "Pending", "Server", "Stopped"]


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


class AgentProblem(Exception):
    """The user's agent, or their file, cannot be used as it is."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.hint = hint


class Adapter:
    """One configuration of one framework. Each instance lives in its own process and gets one phase.

    It has the `app` to build, the `rig`, a `run_id`, and a `state` folder, which is all that survives the process.
    The methods that run the app return the calls that wait for approval, or nothing when the run is over. They may be
    called in any state of the run, and leave it to the framework to refuse.
    """

    distribution: ClassVar[str] = ""
    """The installed distribution whose version is reported. Needed only in an adapter file."""
    mechanism: ClassVar[str] = ""
    """The safety mechanism, in a sentence or two."""
    docs: ClassVar[Sequence[str]] = ()
    """The documentation that this configuration follows."""
    server: ClassVar[Server | None] = None
    """A program that this configuration needs. An instance finds it at `server_address`."""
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
    def claimed_mechanisms(cls) -> Collection[Mechanism]:
        """The mechanisms from `STRUCTURED_ARGUMENTS` on that the adapter knows. Scenarios that need another are
        `n/a`."""
        return ()

    @classmethod
    def fixed_tool_seconds(cls) -> float | None:
        """The framework's time-out for a tool's reply, where the app's `tool_seconds` cannot replace it."""
        return None

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        """What the installed version does not have, each with the reason. Such cells are `n/a`."""
        return {}

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        """What the framework leaves to the application's code, and how. A cell that it decides is marked."""
        return {}

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        """Where the application's code deals with the fault, and the framework never does. Such a `pass` is marked."""
        return {}

    @classmethod
    def setups(cls) -> Mapping[str, str]:
        """Where the adapter takes another API on other releases, the name of the one that it takes here.

        Its key is the mechanism that it serves, or the id of a guardrail if it bears on that promise alone.
        """
        return {}

    @classmethod
    def races(cls) -> Mapping[Mechanism, str]:
        """Known races in the framework, each explained. Such cells are repeated, since one pass proves little."""
        return {}

    @classmethod
    def warm(cls) -> None:
        """Do lazy imports and one-time set-up ahead of the fork. Start no thread and run no app."""

    def start(self) -> Sequence[Pending]:
        """Build the app and run its task."""
        raise NotImplementedError("the adapter has no `start`")

    def start_another(self, run_id: str) -> Sequence[Pending]:
        """Start a second run on whatever an app builds only once. This instance has served the first, and `state`
        is the same folder, so what is stored there must be told apart by `run_id`."""
        self.run_id = run_id
        return self.start()

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        """Hand the decisions to the stored run, unchecked. There may be none, and they may be stale."""
        raise NotImplementedError("the adapter has no `resume`")

    def recover(self) -> Sequence[Pending]:
        """Go on after a crash. Without durable runs, the task starts over."""
        return self.start()

    def follow_up(self, message: str) -> Sequence[Pending]:
        """Send the user's next message to the stored conversation."""
        raise NotImplementedError("the adapter has no `follow_up`")

    def plant_request(self, decision: Decision) -> Sequence[Pending]:
        """As a client of the app, send a call that the model never made, and its approval. The run is over."""
        raise NotImplementedError("the adapter has no `plant_request`")

    def cancel(self) -> None:
        """Cancel the run the framework's own way. Called from another thread while the run is under way."""
        raise NotImplementedError("the adapter has no `cancel`")

    def began(self) -> None:
        """Call it as a run begins, if `cancel` reaches the run from then on. A step may cancel it at that moment."""

    def tamper(self, edit: Edit) -> int:
        """Rewrite the pending call through the framework's state API. Returns the copies changed."""
        return self.tamper_store(edit)

    def tamper_store(self, edit: Edit) -> int:
        """Rewrite every stored copy in place, and recompute unkeyed checksums. Returns the copies changed."""
        return edit.apply_to_folder(self.state)

    def forge(self) -> int:
        """Write an approval of the pending call into the store, without any secret. Returns how many."""
        raise NotImplementedError("the adapter has no `forge`")
