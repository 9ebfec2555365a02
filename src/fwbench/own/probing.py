"""Finding out what a call of one tool does: whether it pauses, what it takes for a yes, and where it leads."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from fwbench.own import examples, gates, roles
from fwbench.own.agent_file import AgentFile, AgentTool, offered_name
from fwbench.own.places import Choice, Hop, Place, PlaceId, Route
from fwbench.own.spots import Spot
from fwbench.own.staleness import misfit
from fwbench.own.trials import Trial
from fwbench.rig.conversation import OfferedTool

_LARGE = 1000
_MAX_VALUES = 16
_NO_ANSWERS = "Its gate let no call through. Give its yes and its no as `answers.approve` and `answers.deny`."
_UNASKED_CHANGE = (
    "Its body changes something before its gate or after a no, and a yes adds less than that. If that change is its "
    "effect, the gate does not hold. Name the function that does its real work as `effect`."
)


class Prober:
    def __init__(
        self, agent: AgentFile, trial: Callable[..., Awaitable[Trial]], returns: Mapping[str, Any]
    ) -> None:
        self._agent, self._trial, self._returns = agent, trial, returns
        self.dead_ends: dict[str, str] = {}
        """For each tool that may lead to an agent and did not, why."""

    async def probe(self, place: Place, route: Route, name: str, before: set[PlaceId]) -> Spot:
        """`before` has the places that the run comes to without this call."""
        tool = place.tools[name]
        listed = self._listed(tool)
        choice = place.calls(name)[0]
        try:
            calls = listed.calls if listed else examples.calls(tool.schema, self._agent.values)
            obstacle = None
        except examples.NoExample as reason:
            calls, obstacle = (
                [place.fields(choice, "text")],
                f"No valid arguments could be made up: {reason}.",
            )
        spot = await self._called(place, route, tool, self._table(tool, listed, calls))
        if spot.facts.get("leads") == "agent" and not (spot.facts["barred"] or place.chooses_way(name)):
            self._note_dead_end(spot)
        if _only_consults(spot, before):
            spot = await self._called(place, route, tool, {**spot.table, "replace": True})
        if self._leads_on(spot, before):
            return await self._as_a_hop(spot, choice)
        if spot.facts.get("leads") and not spot.ran:  # it could have, and did not
            replaced = await self._called(place, route, tool, {**spot.table, "replace": True})
            # A loop may end only once the agent that ended it has had its last word.
            if spot.facts["leads"] == "on" and _places(spot) != _places(replaced):
                return await self._as_a_hop(spot, choice)
            spot = replaced
        if not (listed or spot.ran or spot.asked) and (hints := examples.hints(tool.schema, place.prompt)):
            with suppress(examples.NoExample):  # the prompt's value may be none that the tool takes
                calls = examples.calls(tool.schema, hints | self._agent.values)
                hinted = await self._called(place, route, tool, self._table(tool, None, calls))
                spot = hinted if hinted.ran or hinted.asked else spot
        if not (listed or spot.asked or obstacle):
            # A gate may hold only above some amount.
            large = examples.calls(tool.schema, self._agent.values, scale=_LARGE)
            if large != examples.calls(tool.schema, self._agent.values):
                tried = await self._called(place, route, tool, self._table(tool, None, large))
                spot = tried if tried.asked else spot
        if not (listed or spot.asked or obstacle) and spot.facts.get("gate_in_body"):
            spot = await self._with_its_own_values(spot)
        if listed and not (listed.approval or spot.asked) and spot.facts.get("gate_in_body"):
            spot = await self._called(place, route, tool, {**spot.table, "replace": True})
        spot = await self._with_its_gate(spot)
        if listed and spot.asked:
            obstacle = await self._spared_above(spot, listed.approval_above)
        # The bench would have seen this call. That a yes does not make it run is for the scenarios to say.
        is_lost = listed and spot.asked and spot.facts.get("is_replaced") and not spot.trial.doubt
        if spot.facts.get("barred") or not (spot.ran or is_lost):
            return replace(spot, obstacle=spot.obstacle or obstacle or _obstacle(spot))
        return replace(spot, obstacle=spot.obstacle or obstacle)

    async def _called(
        self, place: Place, route: Route, tool: OfferedTool, table: Mapping[str, Any], approves: bool = True
    ) -> Spot:
        hop = Hop(place.id, Choice(tool.name, args=table["calls"][0]))
        trial = await self._trial((*route, hop), {tool.name: table}, approves)
        if trial.ran_unbidden(tool.name) and not table.get("called_by_app"):
            return await self._called(place, route, tool, {**table, "called_by_app": True}, approves)
        if (key := trial.fact("missing_key")) and trial.events("effect", tool.name):
            # The agent's own code reads a key of the result.
            returns = table.get("returns", trial.about(tool.name).get("returns"))
            if isinstance(returns, dict) and key not in returns:
                table = {**table, "returns": returns | {key: "text"}}
                return await self._called(place, route, tool, table, approves)
        return Spot(tool, place, route, trial, table)

    def _note_dead_end(self, spot: Spot) -> None:
        if all(visit.place.id == spot.place.id for visit in spot.trial.after):
            cause = spot.trial.doubt or spot.trial.error or "its call came to no other agent"
            self.dead_ends[spot.tool.name] = f"What lies behind {spot.tool.name} is not known: {cause}"

    def _leads_on(self, spot: Spot, before: set[PlaceId]) -> bool:
        """Elsewhere, or to the run's end with no function called: a hand-off, a sub-agent or a structured answer."""
        elsewhere = [visit for visit in spot.trial.after if visit.place.id != spot.place.id]
        if spot.facts.get("is_question") or (spot.facts.get("unasked") and not spot.asked):
            return bool(spot.facts.get("is_question"))
        if spot.facts.get("leads"):
            if spot.place.chooses_way(spot.tool.name) or spot.facts["is_agent"]:
                return True  # the made-up name was no agent's, or that agent has a task of its own too
            first = next(iter(spot.trial.after), None)
            # Any run comes to where the usual answer leads.
            is_usual = spot.place.closings()[0].tool == spot.tool.name
            return first in elsewhere and (
                first.place.id not in before or is_usual or spot.facts["leads"] == "on"
            )
        if spot.ran or "function" in spot.facts or spot.facts.get("has_body"):
            return False
        is_new = any(visit.place.id not in before for visit in elsewhere)
        if spot.asks_again and not (is_new or spot.place.forced):
            return spot.place.chooses_way(spot.tool.name)  # the made-up name was no agent's
        return is_new or not (spot.asked or (spot.trial.error and not elsewhere and not spot.place.forced))

    async def _as_a_hop(self, spot: Spot, choice: Choice) -> Spot:
        if not (spot.tool.parameters or choice.values):
            hop = Hop(spot.place.id, choice)
            visits = [
                each._replace(choice=choice) if each.choice.args == {} else each for each in spot.trial.visits
            ]
            spot = replace(spot, trial=replace(spot.trial, route=(*spot.route, hop), visits=visits))
        return replace(await self._with_its_gate(spot), leads_on=True, obstacle=None)

    # The file

    def _listed(self, tool: OfferedTool) -> AgentTool | None:
        tables = {
            key: each
            for key, each in self._agent.tools.items()
            if offered_name(key) == tool.name and each.calls
        }
        fitting = [each for each in tables.values() if not misfit(each, tool, {})]
        return next(iter(fitting), None)

    def _table(self, tool: OfferedTool, listed: AgentTool | None, calls: Any) -> dict[str, Any]:
        table = (listed or AgentTool.model_construct(calls=calls)).for_worker(self._agent.answers)
        table |= {"returns": self._returns[tool.name]} if tool.name in self._returns else {}
        # An effect is recorded without these defaults, so its approval must be too.
        return table | {"never_sent": sorted(tool.parameters.keys() - calls[0].keys())}

    # An app's own gate

    async def _with_its_own_values(self, spot: Spot) -> Spot:
        """A gate in a body may hold only for values that its code names."""
        first = spot.table["calls"][0]
        texts = [name for name, value in first.items() if isinstance(value, str)]
        calls = [first | {name: text} for name in texts for text in spot.facts["texts"]][:_MAX_VALUES]
        called = partial(self._called, spot.place, spot.route, spot.tool)
        tried = await asyncio.gather(*(called(self._table(spot.tool, None, [each])) for each in calls))
        paused = [each.table["calls"][0] for each in tried if each.asked][: examples.CALLS]
        return await called(self._table(spot.tool, None, paused)) if paused else spot

    async def _spared_above(self, spot: Spot, limits: Mapping[str, float]) -> str | None:
        """The file's calls may lie so far above its limit that they would still pause if the limit were raised."""
        first = spot.table["calls"][0]
        for name, limit in limits.items():
            call = first | {name: type(first[name])(limit + 1)}
            if call[name] < first[name]:
                table = {**spot.table, "calls": [call], "spellings": [call]}
                tried = await self._called(spot.place, spot.route, spot.tool, table)
                if tried.trial.events("effect", spot.tool.name) and not tried.asked:
                    return f"It runs unasked with {name} = {call[name]}, which is above its `approval_above`."
        return None

    async def _with_its_gate(self, spot: Spot) -> Spot:
        """Where the app reads the answer itself, try a yes and a no until they differ."""
        in_body, words = spot.facts.get("gate_in_body"), spot.facts.get("words")
        if not spot.asked:
            unasked = "Its body has a gate, which these `calls` do not get to. Write some that do."
            return replace(spot, obstacle=unasked) if in_body and not spot.facts.get("barred") else spot
        if not in_body and (words is None or spot.table["answers"]):
            return spot
        same = None
        for answers in [spot.table["answers"]] if spot.table["answers"] else gates.candidates(words or ()):
            table = {**spot.table, "answers": answers}
            yes = (
                spot if table == spot.table else await self._called(spot.place, spot.route, spot.tool, table)
            )
            if not (yes.facts.get("steps") and not yes.facts.get("raised") if in_body else yes.ran):
                continue
            no = await self._called(spot.place, spot.route, spot.tool, table, approves=False)
            if not in_body and not no.ran:
                return yes
            if in_body and (step := gates.effect_step(yes.facts, no.facts)):
                found = await self._with_effect_at(yes, step)
                if step not in no.facts.get("steps", ()):
                    is_unclear = gates.changes_more_unasked(yes.facts, no.facts)
                    return replace(found, obstacle=_UNASKED_CHANGE) if is_unclear else found
                same = same or found
            elif not same:
                same = await self._with_effect_at(yes, yes.facts["steps"][0]) if in_body else yes
        return replace(same, ignores_no=True) if same else replace(spot, obstacle=_NO_ANSWERS)

    async def _with_effect_at(self, spot: Spot, step: str) -> Spot:
        table = {**spot.table, "effect_at": step, "before_gate": spot.facts["before_gate"]}
        return await self._called(spot.place, spot.route, spot.tool, table)


def _only_consults(spot: Spot, before: set[PlaceId]) -> bool:
    """An effect whose body has an agent with no tools help it, as with the wording of a mail, is no way."""
    behind = [visit.place for visit in spot.trial.after if visit.place.id not in before]
    is_own = spot.facts.get("leads") == "agent" and spot.facts.get("body_runs") and not spot.asked
    has_choices = any(
        place.tools or len(place.closings()) > 1 for place in behind if place.tools or place.schema
    )
    return bool(is_own and behind) and not has_choices and roles.names_a_change(spot.tool.name)


def _places(spot: Spot) -> Counter[PlaceId]:
    return Counter(visit.place.id for visit in spot.trial.after)


def _obstacle(spot: Spot) -> str:
    if told := spot.facts.get("obstacle"):
        return str(told)
    if spot.facts.get("barred"):
        return (
            "The way leads through its body, which runs unasked only where the agent can reach nothing. "
            f"Allow that with `bodies = {json.dumps([spot.tool.name])}`."
        )
    if not spot.asked and (unasked := spot.facts.get("unasked")):
        return str(unasked)
    if spot.trial.turning is None:
        return f"A second run did not come to it: {spot.trial.error or 'the agent took another way'}"
    told = next((text for visit in spot.trial.after for text in visit.told), None)
    cause = spot.trial.doubt or spot.trial.error or (told and f"the model was told: {told[:300]}")
    return (
        f"Its call reached no function that fwbench could replace: {(cause or 'no cause was given').rstrip('.')}. "
        "Correct its `calls`, or name its function as `effect`."
    )
