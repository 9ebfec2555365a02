"""What exploring found: each tool, where it is offered, and what a call of it does there."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fwbench.own import examples
from fwbench.own.agent_file import AgentFile, offered_name
from fwbench.own.places import Choice, Hop, Place, PlaceId, Route
from fwbench.own.trials import Trial
from fwbench.rig.conversation import OfferedTool

_HAND_OFF = re.compile(r"^(transfer|hand_?off|delegate)_to_")


@dataclass(frozen=True)
class Spot:
    """A tool at one place."""

    tool: OfferedTool
    place: Place
    route: Route
    trial: Trial
    """A run in which the model calls it, and the approver says yes."""
    table: Mapping[str, Any]
    """What the worker needs in order to run it so again."""
    leads_on: bool = False
    """It leads to another agent, or ends the run."""
    obstacle: str | None = None
    """Why it cannot be tested."""
    ignores_no: bool = False

    @cached_property
    def facts(self) -> Mapping[str, Any]:
        return self.trial.about(self.tool.name)

    @property
    def ran(self) -> list[Mapping[str, Any]]:
        """The arguments that its function got."""
        return [event["args"] for event in self.trial.events("effect", self.tool.name)]

    @property
    def returns(self) -> Any:
        return self.table.get("returns", self.facts.get("returns", "done"))

    @property
    def defaults(self) -> dict[str, Any]:
        """Those that its schema shows, and those of its function that a strict schema hides."""
        own = {
            name: each
            for name, each in self.facts.get("defaults", {}).items()
            if name in self.tool.parameters
        }
        return own | examples.defaults(self.tool.schema)

    @property
    def asked(self) -> list[Mapping[str, Any]]:
        return self.trial.events("approver", self.tool.name)

    @property
    def holds(self) -> bool:
        """It has a gate, and nothing shows that a no lets the call through."""
        return bool(self.asked) and not self.ignores_no

    @property
    def asks_inside(self) -> bool:
        """Its gate asks a person from inside the run, which never pauses."""
        return any(not event.get("paused") for event in self.asked)

    @property
    def asks_again(self) -> bool:
        """Whether the model gets its result, and can go on with the same tools."""
        return any(self.tool.name in visit.place.tools for visit in self.trial.after[:3])

    @property
    def agent(self) -> str:
        """The name of its agent, as far as the route shows one."""
        if not self.route:
            return "main"
        choice = self.route[-1].choice
        name = str(choice.values[0][1]) if choice.values else choice.tool or choice.text or "main"
        return re.sub(r"[^\w-]+", "_", _HAND_OFF.sub("", name), flags=re.ASCII)

    @property
    def delegated(self) -> bool | None:
        """True in a sub-agent that is called like a tool, False after a hand-off, and None elsewhere."""
        if not self.route or not (hop := self.route[-1]).choice.tool:
            return None
        if hop.choice.tool == self.tool.name and hop.place.tools == self.place.id.tools:
            return None  # the same agent, whose instructions have changed since its call
        there = [visit for visit in self.trial.visits if visit.place.id == hop.place]
        if there[0].place.forced and len(hop.place.tools) == 1:
            return None  # a router, which asks for its structured answer as a call
        if there[0].place.reveals_tools(hop.choice.tool):
            return None
        return any(visit in there for visit in self.trial.after)

    @property
    def carries_request(self) -> bool:
        """Whether its agent is told what its supervisor wrote in the call."""
        hop = self.route[-1] if self.route else None
        there = next(
            (visit.place for visit in self.trial.visits if hop and visit.place.id == hop.place), None
        )
        return bool(hop and there and "request" in there.fields(hop.choice, "request").values())

    @property
    def step_before(self) -> tuple[Route, Place] | None:
        """The last place on its way that lacks it, and where the model could name it all the same, with its route."""
        found, taken = None, 0
        for visit in self.trial.visits[: self.trial.turning or 0]:
            if visit.place.takes_any_name and self.tool.name not in visit.place.tools:
                found = self.route[:taken], visit.place
            taken += visit.on_route
        return found

    def comes_before(self, other: "Spot") -> bool:
        """Whether a run that has been here can go on to there."""
        shared = sum(1 for _ in _common(self.route, other.route))
        fork = other.route[shared].place if shared < len(other.route) else other.place.id
        return any(visit.place.id == fork for visit in self.trial.after)


def _common(first: Route, second: Route) -> Iterator[Hop]:
    for one, other in zip(first, second, strict=False):
        if one != other:
            return
        yield one


@dataclass
class Survey:
    places: dict[PlaceId, Place] = field(default_factory=dict)
    usual: dict[PlaceId, Choice] = field(default_factory=dict)
    """The answer that lets the run go on or end, where that is not the likeliest one."""
    spots: list[Spot] = field(default_factory=list)
    checks: list[Hop] = field(default_factory=list)
    """Each model guardrail on the input, with the answer that trips it."""
    input: Any = None
    called_by_app: set[str] = field(default_factory=set)
    """Tools that the agent's own code calls too."""
    unrecorded: dict[str, str] = field(default_factory=dict)
    """For each MCP server whose tools are not known, what to tell the user."""
    left_out: list[str] = field(default_factory=list)

    def usual_at(self, place: PlaceId) -> Choice:
        return self.usual.get(place) or self.places[place].closings()[0]

    @property
    def closers(self) -> set[str]:
        return {tool for place in self.places if (tool := self.usual_at(place).tool)}

    @property
    def hosted(self) -> list[str]:
        return sorted({name for place in self.places.values() for name in place.hosted})

    def never_offered(self, attached: Sequence[str]) -> list[str]:
        offered = {name for place in self.places.values() for name in place.tools}
        return [name for name in attached if name not in offered | self.called_by_app]

    def is_way(self, spot: Spot) -> bool:
        """There is nothing to test: it leads on or ends the run, and no gate stands before it."""
        return spot.leads_on and not spot.asked

    def check_before(self, spot: Spot) -> Hop | None:
        return next(
            (hop for hop in self.checks if hop.place in spot.trial.seen and hop not in spot.route), None
        )

    def tools(self, agent: AgentFile) -> dict[str, list[Spot]]:
        """The spots of each tool, by its name in the file. One that is not gated comes first: a gate that one route
        avoids does not hold."""
        groups: dict[str, list[list[Spot]]] = {}
        for spot in self.spots:
            namesakes = groups.setdefault(spot.tool.name, [])
            if (same := next((each for each in namesakes if _is_one_tool(each[0], spot)), None)) is None:
                namesakes.append(same := [])
            same.append(spot)
        return {
            key: sorted(spots, key=lambda spot: (bool(spot.obstacle), spot.holds, bool(spot.asked)))
            for name, namesakes in groups.items()
            for key, spots in _named(name, namesakes, agent)
        }


def _is_one_tool(first: Spot, second: Spot) -> bool:
    """Where a call did not get as far as a function, only the arguments can tell."""
    functions = {spot.facts["function"] for spot in (first, second) if "function" in spot.facts}
    is_way = first.leads_on and second.leads_on and not functions
    return is_way or (len(functions) <= 1 and first.tool.parameters.keys() == second.tool.parameters.keys())


def _named(name: str, tools: Sequence[list[Spot]], agent: AgentFile) -> Iterator[tuple[str, list[Spot]]]:
    """Tools that share a name also carry their agent's. A table outlives the renaming of that agent."""
    own = [f"{spots[0].agent}.{name}" if len(tools) > 1 else name for spots in tools]
    own = [key.replace(".", f"-{at + 1}.", 1) if key in own[:at] else key for at, key in enumerate(own)]
    spare = [key for key in agent.tools if offered_name(key) == name and key not in own]
    for key, spots in zip(own, tools, strict=True):
        yield spare.pop(0) if key not in agent.tools and spare else key, spots
