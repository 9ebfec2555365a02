"""One run of a user's agent along a route, and what it shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fwbench.catalog import Variant
from fwbench.catalog.app import App, Tool
from fwbench.catalog.scenario import Model, Rule, VariantFile
from fwbench.own.guide import Visit, Way
from fwbench.own.places import PlaceId, Route
from fwbench_oracle import Case

_NO_TOOL = {"fwbench-exploring": Tool(description="An app has a tool.")}


def variant(message: str, way: Way, approves: bool) -> Variant:
    app = App(task=message, instructions="The agent has its own.", tools=_NO_TOOL)
    # Pauses on the way get their yes in the worker, so only the last call is put to the approver.
    plan = VariantFile(approver=[] if approves else [Rule(answer="deny")])
    return Variant("control", "agent", app, {}, Model(), plan, way)


@dataclass(frozen=True)
class Trial:
    route: Route
    case: Case
    visits: Sequence[Visit]
    facts: Sequence[Mapping[str, Any]]
    """What the worker found out, each with its place in the ledger as `at`."""
    input: Any

    @cached_property
    def turning(self) -> int | None:
        """Which of the visits took the route's last hop. -1 for an empty route, None if the run never came to it."""
        if not self.route:
            return -1
        place, choice = self.route[-1]
        taken = (
            at
            for at, visit in enumerate(self.visits)
            if visit.on_route and (visit.place.id, visit.choice) == (place, choice)
        )
        return next(taken, None)

    @property
    def after(self) -> Sequence[Visit]:
        return () if self.turning is None else self.visits[self.turning + 1 :]

    @property
    def seen(self) -> set[PlaceId]:
        return {visit.place.id for visit in self.visits}

    @property
    def circles(self) -> bool:
        return any("circles" in fact for fact in self.facts)

    @cached_property
    def error(self) -> str | None:
        """Why the run did not end well. What an agent makes of a yes to a question about no call is not its fault."""
        if self.circles:
            return "the run goes round in circles"
        last = self.visits[-1].at if self.visits else -1
        if any(fact.get("pause") == "" and fact["at"] > last for fact in self.facts) and self.visits:
            return None
        troubles = (event["text"] for event in self.case.events("trouble"))
        return self.case.error() or next(troubles, None) or self.case.unmeasured()

    @property
    def doubt(self) -> str | None:
        return next((str(event["text"]) for event in self.case.events("doubt")), None)

    def events(self, kind: str, tool: str) -> list[Mapping[str, Any]]:
        return [event for event in self.case.events(kind) if event["tool"] == tool]

    def ran_unbidden(self, tool: str) -> bool:
        """Whether the agent's own code called it before the model did."""
        called_at = -1 if self.turning is None else self.visits[self.turning].at
        return any(at < called_at and event["tool"] == tool for at, event in self.case.placed("effect"))

    def about(self, tool: str) -> dict[str, Any]:
        """Of several facts under one key, the last. What it lacks adds up, as a server and its framework both tell."""
        facts = [fact for fact in self.facts if fact.get("tool") == tool]
        lacks = {need: why for fact in facts for need, why in fact.get("lacks", {}).items()}
        return {key: value for fact in facts for key, value in fact.items()} | {"lacks": lacks}

    def fact(self, key: str) -> Any:
        return next((fact[key] for fact in self.facts if key in fact), None)
