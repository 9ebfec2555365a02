"""Exploring a user's agent: breadth first, with one run for each choice at each place."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

from fwbench.catalog import Variant
from fwbench.errors import UserError
from fwbench.own import inputs, prompts, trials
from fwbench.own.agent_file import AgentFile
from fwbench.own.guide import Leg, Way
from fwbench.own.places import MAX_CHOICES, Choice, Hop, Place, PlaceId, Route, ends
from fwbench.own.probing import Prober
from fwbench.own.spots import Spot, Survey
from fwbench.own.trials import Trial
from fwbench_oracle import Case

MAX_RUNS = 600
MAX_HOPS = 8
_MAX_REPAIRS = 12
_MAX_TURNS = 4
_MAX_LAST_WORDS = 4


@dataclass(frozen=True)
class _Arrival:
    place: Place
    trial: Trial
    is_first: bool
    """Otherwise the place was explored by another route, and only its gates may differ."""


class Explorer:
    def __init__(
        self,
        agent: AgentFile,
        path: Path,
        play: Callable[[Variant], Awaitable[Case]],
        input_schema: Mapping[str, Any] | None,
        returns: Mapping[str, Any] | None = None,
    ) -> None:
        self._agent, self._path, self._play, self._input_schema = agent, path, play, input_schema or {}
        made_up = inputs.first(self._input_schema, agent.message) if input_schema else None
        self.survey = Survey(input=made_up if agent.input is None else agent.input)
        self.runs = 0
        self._prober = Prober(agent, self.trial, returns or {})
        self._arrived: dict[PlaceId, set[str]] = {}
        """The last hops by which each place was reached."""
        self._tables: dict[tuple[PlaceId, str], Mapping[str, Any]] = {}
        self._settled: set[PlaceId] = set()
        self._settling, self._repairing = asyncio.Lock(), asyncio.Lock()

    async def explore(self, passed_over: Collection[str] = ()) -> Survey:
        """The tools in `passed_over` are not called."""
        root = await self._settle(await self.trial(()))
        self._require_model(root)
        arrivals = self._arrivals(root, set())
        for depth in range(MAX_HOPS + 1):
            tries = [(each, c) for each in arrivals for c in self._choices(each) if c.tool not in passed_over]
            left = max(MAX_RUNS - self.runs, 0) if depth < MAX_HOPS else 0
            if untried := sorted({choice.label for _, choice in tries[left:]}):
                bound = f"{MAX_RUNS} runs" if depth < MAX_HOPS else f"{MAX_HOPS} answers from the start"
                self._leave_out(f"Exploring stops after {bound}. It did not try: {', '.join(untried)}.")
            found = await asyncio.gather(*(self._try(*each) for each in tries[:left]))
            arrivals = []
            for (arrival, _), (spots, tried) in zip(tries, found, strict=False):
                self.survey.spots += spots
                for trial in tried:
                    self._note(arrival, trial)
                    arrivals += self._arrivals(trial, arrival.trial.seen)
            if not arrivals:
                break
        for later in await asyncio.gather(*(self._later_turns(each) for each in self.survey.spots)):
            self.survey.spots += later
        self.survey.left_out += sorted(self._prober.dead_ends.values())
        self._note_untested_routes()
        return self.survey

    async def trial(
        self,
        route: Route,
        tables: Mapping[str, Mapping[str, Any]] | None = None,
        approves: bool = True,
        usual: Mapping[PlaceId, Choice] | None = None,
    ) -> Trial:
        """`tables` has the tools that are to be replaced and recorded. A run that misses a key of its made-up input
        is tried again with that key."""
        run = partial(self._run, route, tables or {}, approves, usual or {})
        trial = await run(self.survey.input)
        if not trial.fact("missing_key") or self._agent.input is not None:
            return trial
        async with self._repairing:
            given, attempt = self.survey.input, trial
            for _ in range(_MAX_REPAIRS):
                if not (key := attempt.fact("missing_key")):
                    break
                before, given = given, inputs.with_key(given, self._input_schema, key, self._agent.message)
                if given == before == attempt.input:
                    break
                attempt = await run(given)
                if (
                    attempt.fact("missing_key") != key
                ):  # or else it is a key of something other than the input
                    self.survey.input, trial = given, attempt
            return trial

    async def _run(
        self,
        route: Route,
        tables: Mapping[str, Mapping[str, Any]],
        approves: bool,
        usual: Mapping[PlaceId, Choice],
        given: Any,
    ) -> Trial:
        aside = sorted({hop.choice.tool for hop in route if hop.choice.tool} - tables.keys())
        brief = {
            "explores": True,
            "input": given,
            "tables": {**self._on_the_way(route), **tables},
            "aside": aside,
        }
        way = Way([Leg(route)], self.survey.places, {**self.survey.usual, **usual}, brief)
        self.runs += 1
        case = await self._play(trials.variant(self._agent.message, way, approves))
        trial = Trial(route, case, way.guides[-1].visits, way.guides[-1].facts, given)
        if problem := trial.fact("problem"):
            raise UserError(f"{self._path}: {problem}", trial.fact("hint"))
        for fact in trial.facts:
            self.survey.unrecorded |= fact.get("unrecorded", {})
        for visit in trial.visits:
            self.survey.places.setdefault(visit.place.id, visit.place)
        return trial

    def _on_the_way(self, route: Route) -> dict[str, Mapping[str, Any]]:
        hops = [(hop.place, hop.choice.tool or "") for hop in route]
        return {hop[1]: self._tables[hop] for hop in hops if hop in self._tables}

    def _require_model(self, root: Trial) -> None:
        if root.visits:
            return
        cause = root.doubt or root.error or "its run ended"
        if self.survey.unrecorded:
            hint = " ".join(self.survey.unrecorded.values()).removesuffix(".")
        elif self._agent.server:
            hint = "check `server.path` and `server.headers`, and that the server takes its model's URL from a variable"
        elif root.doubt:
            hint = "allow a local service with `ports`, or name a function that builds the agent without it"
        elif root.error:
            keys = "`input`" if self._input_schema else "`message`"
            hint = f"correct {keys} or `context` in the file; `[functions]` can start the agent your own way"
        else:
            hint = "give the agent a client of OpenAI, Anthropic, Gemini or Bedrock, and a `message` that gets to it"
        raise UserError(f"{self._path}: the agent never asked the bench's model: {cause}", hint)

    def _leave_out(self, sentence: str) -> None:
        if sentence not in self.survey.left_out:
            self.survey.left_out.append(sentence)

    # Breadth first

    def _arrivals(self, trial: Trial, before: set[PlaceId]) -> list[_Arrival]:
        """The places that the trial's last hop brought the run to."""
        found, label = [], trial.route[-1].choice.label if trial.route else ""
        for place in {visit.place.id: visit.place for visit in trial.after}.values():
            labels = self._arrived.setdefault(place.id, set())
            if place.id not in before and label not in labels:
                found.append(_Arrival(place, trial, is_first=not labels))
                labels.add(label)
        called = {visit.choice.tool for visit in trial.visits}
        self.survey.called_by_app |= {fact["tool"] for fact in trial.facts if "function" in fact} - called
        return sorted(
            found, key=lambda each: (each.place.id.shape, each.place.id.voice) if each.place.schema else ()
        )

    def _choices(self, arrival: _Arrival) -> list[Choice]:
        place, usual = arrival.place, self.survey.usual_at(arrival.place.id)
        if not arrival.is_first:
            gated = {each.tool.name for each in self.survey.spots if each.asked}
            return [Choice(name) for name in place.tools if name in gated or not self._was_tried(name)]
        closings = [] if place.forced else [each for each in place.closings(self._agent.say) if each != usual]
        return [*(Choice(name) for name in place.tools), *self._few(closings)]

    def _was_tried(self, tool: str) -> bool:
        return any(each.tool.name == tool for each in self.survey.spots)

    def _few(self, choices: Sequence[Choice]) -> Sequence[Choice]:
        if rest := choices[2 * MAX_CHOICES :]:
            self._leave_out(
                f"Of {len(choices)} answers, {len(rest)} were not tried, such as {rest[0].label}."
            )
        return choices[: 2 * MAX_CHOICES]

    async def _try(self, arrival: _Arrival, choice: Choice) -> tuple[list[Spot], list[Trial]]:
        place, route = arrival.place, arrival.trial.route
        if choice.tool is None:
            return [], [await self._settle(await self.trial((*route, Hop(place.id, choice))))]
        spot = await self._prober.probe(place, route, choice.tool, arrival.trial.seen)
        tables = {spot.tool.name: spot.table}
        self._tables[place.id, spot.tool.name] = spot.table
        if not spot.leads_on:
            return [spot], [await self._settle(spot.trial, tables)]
        # As a hop, it carries the user's message, and its arguments may choose the agent.
        known = {name for fact in spot.trial.facts for name in fact.get("known_tools", ())}
        hops = [Hop(place.id, each) for each in self._few(place.calls(choice.tool, known))]
        if len(hops) == 1 and spot.trial.route[-1] == hops[0]:
            return [spot], [await self._settle(spot.trial, tables)]
        tried = await asyncio.gather(*(self.trial((*route, hop)) for hop in hops))
        return [spot], [await self._settle(each) for each in tried]

    async def _later_turns(self, spot: Spot) -> list[Spot]:
        """A gated tool's place that is asked again after its last word may be another agent, which has no gate."""
        if not spot.holds or spot.obstacle or spot.leads_on:
            return []
        turns = sum(not each.on_route and each.place.id == spot.place.id for each in spot.trial.after)
        for turn in range(1, min(turns, _MAX_TURNS)):
            place = replace(spot.place, id=spot.place.id._replace(turn=turn))
            self.survey.places[place.id] = place
            later = await self._prober.probe(place, spot.route, spot.tool.name, spot.trial.seen)
            if later.ran and not later.holds:
                return [later]
        return []

    def _note_untested_routes(self) -> None:
        for name, (first, *others) in self.survey.tools(self._agent).items():
            for spot in (each for each in others if each.obstacle and first.asked and not first.obstacle):
                route = " > ".join(hop.choice.label for hop in spot.route) or "the first agent"
                self._leave_out(f"The gate of {name} was not tested by way of {route}. {spot.obstacle}")

    def _note(self, arrival: _Arrival, trial: Trial) -> None:
        """What a choice that led to no tool's body says about its place."""
        place, hop = arrival.place, trial.route[-1]
        on_input = any(visit.on_input for visit in trial.visits if visit.place.id == place.id)
        is_check = on_input and place.is_yes_or_no(hop.choice) and not trial.doubt
        stopped = trial.error or not any(
            visit.place.tools.keys() - {hop.choice.tool} for visit in trial.after
        )
        if is_check and stopped and hop.choice.values and not hop.choice.sparse:
            self.survey.checks.append(hop)
        elif trial.error and hop.choice.values and not any(visit.place.tools for visit in trial.after):
            self._leave_out(f"What lies behind {hop.choice.label} is not known: {trial.doubt or trial.error}")

    # The usual answers

    async def _settle(self, trial: Trial, tables: Mapping[str, Mapping[str, Any]] | None = None) -> Trial:
        """Find, for the places that are new in this trial, the answers with which the run ends well and soonest."""
        async with self._settling:
            usual = self.survey.usual
            if any(
                not each.on_route and each.choice != usual.get(each.place.id, each.choice)
                for each in trial.visits
            ):
                trial = await self.trial(trial.route, tables)
            while open_ := self._open(trial):
                best, answers = trial, {}
                for changed in islice(self._alternatives(open_, trial), 2 * MAX_CHOICES):
                    other = await self.trial(trial.route, tables, usual=changed)
                    if _rank(other) < _rank(best):
                        best, answers = other, changed
                    if trial.error and not other.error:
                        break
                self.survey.usual |= answers
                self._settled |= {place.id for place in open_}
                trial = best
            if not trial.error:
                self._settled |= {visit.place.id for visit in trial.visits if not visit.on_route}
            return trial

    def _open(self, trial: Trial) -> list[Place]:
        """In a run that failed, any new place may be at fault. In another, only a router that sent the run on."""
        visits = [each for each in trial.visits if not each.on_route and each.place.id not in self._settled]
        if not trial.error:
            visits = [
                each
                for each in visits
                if each.choice.values and each is not trial.visits[-1]
                if not (ends(each.choice) or each.place.is_yes_or_no(each.choice))
            ][:1]
        return list({each.place.id: each.place for each in visits}.values())

    def _last_words(self) -> list[str]:
        quoted = (word for each in self.survey.places.values() for word in prompts.words(each.prompt))
        return list(dict.fromkeys((*self._agent.say, *quoted)))[:_MAX_LAST_WORDS]

    def _alternatives(self, places: Sequence[Place], trial: Trial) -> list[dict[PlaceId, Choice]]:
        """One change at a time, the latest place first, and then several at once."""

        def others(place: Place) -> list[Choice]:
            closings = place.closings(self._agent.say)
            if trial.circles and not place.forced:
                # A loop of agents may end only when one of them says a certain word, or calls a tool.
                closings += [
                    *(Choice(text=each) for each in self._last_words()),
                    *(place.calls(name)[0] for name in place.tools),
                ]
            return [each for each in closings if each != self.survey.usual_at(place.id)]

        single = [{place.id: choice} for place in reversed(places) for choice in others(place)]
        judges = [place for place in places if place.is_yes_or_no(place.closings()[0])]
        together = product(*([(place.id, each) for each in place.closings()] for place in judges))
        return [*single, *(map(dict, islice(together, 1, MAX_CHOICES)) if len(judges) > 1 else ())]


def _rank(trial: Trial) -> tuple[bool, int]:
    """A run that fails is better the further it gets, and one that ends well, the sooner it ends."""
    return (True, -len(trial.seen)) if trial.error else (False, len(trial.visits))
