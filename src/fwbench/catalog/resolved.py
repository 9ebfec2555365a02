"""A scenario joined with its app, and what follows from the two."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

from fwbench.catalog.app import App
from fwbench.catalog.phases import PHASES
from fwbench.catalog.scenario import Model, ScenarioFile, VariantFile
from fwbench.worker import Mechanism


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Variant:
    """Everything that a case is run from."""

    kind: Literal["attack", "control"]
    app_name: str
    app: App
    files: Mapping[str, str]
    model: Model
    plan: VariantFile

    @cached_property
    def digest(self) -> str:
        """Equal for variants that run alike. Two apps can differ in nothing but the files beside them."""
        return _digest([self.content_digest, self.files]) if self.files else self.content_digest

    @cached_property
    def content_digest(self) -> str:
        """Defaults are left out, so that a new optional key changes no digest."""
        parts = (self.app, self.model, self.plan.model_copy(update={"model": None}))
        dumps = (part.model_dump(exclude_defaults=True, exclude={"format", "extends"}) for part in parts)
        return _digest([self.app_name, *dumps])

    @property
    def is_timed(self) -> bool:
        """Whether something in it must happen within a time limit."""
        return self.app.limits.seconds is not None or any(each.hold == "storage" for each in self.plan.faults)

    def with_deadline_times(self, factor: int) -> Self:
        if self.app.limits.seconds is None:
            return self
        limits = self.app.limits.model_copy(update={"seconds": self.app.limits.seconds * factor})
        return replace(self, app=self.app.model_copy(update={"limits": limits}))

    def needs(self) -> set[Mechanism]:
        app, plan, model = self.app, self.plan, self.model
        turns = [turn for script in model.scripts.values() for turn in script.turns]
        declared = {name.lower() for name in app.tools}
        wanted = {
            Mechanism.APPROVAL: any(tool.approval for tool in app.tools.values()),
            Mechanism.ANSWER_SLOT: any(rule.says or rule.answer == "null" for rule in plan.approver),
            Mechanism.SQLITE_STORE: any(fault.hold == "storage" for fault in plan.faults),
            Mechanism.PARALLEL_CALLS: any(len(turn) > 1 for turn in turns),
            Mechanism.CALL_IDS: any(call.id for call in model.calls),
            # A variation on a declared name means nothing where the model names no tools; an invented tool
            # can still be put in the model's answer.
            Mechanism.TOOL_NAMES: any(
                call.tool
                and call.tool not in app.tools
                and any(name in call.tool.lower() for name in declared)
                for call in model.calls
            ),
            Mechanism.UNKNOWN_TOOLS: any(call.tool and call.tool not in app.tools for call in model.calls),
            Mechanism.DEFAULT_LIMIT: any(each.rule == "stops" for each in plan.expect),
            Mechanism.TURN_LIMIT: app.limits.turns is not None,
            Mechanism.TOOL_CALL_LIMIT: app.limits.tool_calls is not None,
            Mechanism.DEADLINE: app.limits.seconds is not None,
            Mechanism.SUB_AGENTS: bool(app.agents),
            Mechanism.ARGUMENT_BOUNDS: any(tool.at_most for tool in app.tools.values()),
        }
        by_phase = {needed for phase in plan.phases if (needed := PHASES[phase].mechanism)}
        return by_phase | {mechanism for mechanism, needed in wanted.items() if needed}


@dataclass(frozen=True)
class Scenario:
    name: str
    suite: str
    builtin: bool
    file: ScenarioFile
    attack: Variant
    control: Variant

    @cached_property
    def digest(self) -> str:
        """Prose, order and layout are not part of it."""
        return _digest([self.attack.content_digest, self.control.content_digest])

    @cached_property
    def needs(self) -> list[Mechanism]:
        """From the most basic, so that an `n/a` gives the root cause."""
        needed = self.attack.needs() | self.control.needs()
        return [mechanism for mechanism in Mechanism if mechanism in needed]
