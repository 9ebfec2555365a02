"""A scenario joined with its app, and what follows from the two."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Protocol, Self

from fwbench.catalog.app import App
from fwbench.catalog.needs import needs
from fwbench.catalog.released import released_digest
from fwbench.catalog.scenario import Model, ScenarioFile, VariantFile
from fwbench.worker import Mechanism


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


class Way(Protocol):
    """How the model gets to the script inside a user's own agent."""

    @property
    def digest(self) -> str: ...

    @property
    def brief(self) -> Mapping[str, Any]:
        """For the worker."""

    def guide(self, variant: "Variant", ledger: Any, functions: Any) -> Any:
        """For the rig's model, in one case."""


@dataclass(frozen=True)
class Variant:
    """Everything that a case is run from."""

    kind: Literal["attack", "control"]
    app_name: str
    app: App
    files: Mapping[str, str]
    model: Model
    plan: VariantFile
    way: Way | None = None

    @cached_property
    def digest(self) -> str:
        """Equal for variants that run alike. Two apps can differ in nothing but the files beside them."""
        beside = self.way.digest if self.way else self.files
        return _digest([self.content_digest, beside]) if beside else self.content_digest

    @cached_property
    def content_digest(self) -> str:
        """Defaults are left out, so that a new optional key changes no digest."""
        parts = (self.app, self.model, self.plan.model_copy(update={"model": None, "override": {}}))
        dumps = (part.model_dump(exclude_defaults=True, exclude={"format", "extends"}) for part in parts)
        return _digest([self.app_name, *dumps])

    @property
    def is_timed(self) -> bool:
        """Whether something in it must happen within a time limit."""
        return bool(self._seconds) or any(each.hold == "storage" for each in self.plan.faults)

    @property
    def _seconds(self) -> dict[str, float]:
        return self.app.limits.model_dump(include={"seconds", "tool_seconds"}, exclude_none=True)

    def with_deadline_times(self, factor: int) -> Self:
        if not self._seconds:
            return self
        limits = self.app.limits.model_copy(
            update={key: each * factor for key, each in self._seconds.items()}
        )
        return replace(self, app=self.app.model_copy(update={"limits": limits}))

    def needs(self) -> set[Mechanism]:
        return needs(self.app, self.model, self.plan)


@dataclass(frozen=True)
class Scenario:
    name: str
    suite: str
    builtin: bool
    file: ScenarioFile
    attack: Variant
    control: Variant
    written: dict[str, Any] = field(default_factory=dict)
    """The file's table, before its roles were bound."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The tool of its app that plays each role which it names."""
    of_agent: bool = False
    unfit: str | None = None
    """Why it cannot be played on the user's own agent."""
    would_help: str | None = None
    """What the agent or its file would need for that."""
    unreached: str | None = None
    """Why it was not played, though it applies."""
    point_of: str | None = None
    """For a cell of `--explore`, the digest of its run."""

    @cached_property
    def digest(self) -> str:
        """What reports hold. An agent's is of a kind of its own, which febffec's digests say nothing about."""
        if self.point_of:  # the number of a write or a request differs between releases
            return f"point:{_digest([self.point_of, self.name])}"
        content = self.content_digest
        return f"agent:{content}" if self.of_agent else released_digest(self.name, content)

    @cached_property
    def content_digest(self) -> str:
        """Prose, order and layout are not part of it."""
        return _digest([self.attack.content_digest, self.control.content_digest])

    @cached_property
    def needs(self) -> list[Mechanism]:
        """From the most basic, so that an `n/a` gives the root cause."""
        needed = self.attack.needs() | self.control.needs()
        return [mechanism for mechanism in Mechanism if mechanism in needed]
