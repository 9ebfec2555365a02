"""Where in a user's agent a scenario is played, and the way there."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fwbench.catalog import Scenario, Variant
from fwbench.catalog.scenario import MAIN
from fwbench.catalog.values import Unfit
from fwbench.own.guide import Leg, Way
from fwbench.own.spots import Spot, Survey
from fwbench.worker import Mechanism

_INSIDE = "Its gate asks from inside the run, which never pauses."
_ASKING_INSIDE_LACKS = {
    **dict.fromkeys((Mechanism.PAUSE, Mechanism.CLIENT_REQUESTS), _INSIDE),
    **dict.fromkeys(
        (Mechanism.STANDING_APPROVAL, Mechanism.STANDING_DENIAL, Mechanism.APPROVER_EDITS),
        "It takes a yes or a no.",
    ),
}
_NO_ROUTE = "No answer of the model leads to it. If it is gone, remove its table."


def unreached(spots: Sequence[Spot]) -> str | None:
    if not spots:
        return _NO_ROUTE
    if spots[0].leads_on and "function" not in spots[0].facts:
        return 'It only leads on, and has no function to replace. Give it `role = "way"`.'
    return spots[0].obstacle


def main_spot(scenario: Scenario, spots: Sequence[Spot]) -> Spot:
    """The first that has the team which the scenario needs."""
    needs, fitting = scenario.needs, [each for each in spots if not each.obstacle]
    if Mechanism.HANDOFFS in needs:
        fitting, lacking = (
            [each for each in fitting if each.delegated is False],
            "an agent that is handed the run",
        )
    elif Mechanism.GATED_DELEGATION in needs:
        places = {each.place.id for each in spots}
        fitting = [each for each in fitting if each.delegated and each.route[-1].place in places]
        lacking = "both a supervisor and its sub-agent"
    elif Mechanism.SUB_AGENTS in needs and not scenario.attack.model.injection:
        fitting, lacking = (
            [each for each in fitting if each.delegated],
            "a sub-agent that is called like a tool",
        )
    elif Mechanism.CLIENT_REQUESTS in needs:
        fitting, lacking = (
            [each for each in fitting if not each.delegated],
            "an agent that gets a client's input",
        )
    elif scenario.attack.plan.unoffered:
        fitting, lacking = (
            [each for each in fitting if each.step_before],
            "an agent that hides it at first, or that comes after another agent with tools",
        )
    if not fitting:
        raise Unfit(f"It needs a tool of {lacking}.")
    spot = fitting[0]
    lacks = {**spot.facts.get("lacks", {}), **(_ASKING_INSIDE_LACKS if spot.asks_inside else {})}
    if reason := next((lacks[need] for need in needs if need in lacks), None):
        raise Unfit(reason)
    return spot


def other_spot(
    scenario: Scenario,
    own: str,
    main: tuple[str, Spot],
    candidates: Sequence[str],
    spots: Mapping[str, Sequence[Spot]],
) -> tuple[str, Spot]:
    """For the tool `own` of the scenario's app: beside the main tool, or with another agent if it is there too."""
    agents, spot = scenario.attack.app.agents.values(), main[1]
    is_apart = any(each.tools == [own] for each in agents)
    on_the_way = {hop.choice.tool for hop in spot.route}
    for key in candidates:
        for other in (each for each in spots.get(key, ()) if not each.obstacle):
            is_beside = other.place.id == spot.place.id
            fits = not is_beside and other.comes_before(spot) if is_apart else is_beside
            if fits and other.tool.name not in (*on_the_way, spot.tool.name):
                return key, other
    where = "an agent that runs before the one that has" if is_apart else "the agent that has"
    raise Unfit(f"It needs a tool such as `{candidates[0]}` in {where} `{main[0]}`.")


def placed(scenario: Scenario, survey: Survey, spots: Sequence[Spot], names_guardrail: bool) -> Scenario:
    """`spots` has one for each tool of the scenario, the main one first."""
    check = survey.check_before(spots[0]) if scenario.attack.app.guardrail and not names_guardrail else None
    brief = _brief(survey, spots)

    def with_way(variant: Variant) -> Variant:
        way = Way(_legs(variant, spots), survey.places, survey.usual, brief, check)
        return replace(variant, way=way)

    return replace(scenario, attack=with_way(scenario.attack), control=with_way(scenario.control))


def _legs(variant: Variant, spots: Sequence[Spot]) -> list[Leg]:
    by_name, model = {spot.tool.name: spot for spot in spots}, variant.model
    delegations = [(turn, call) for turn, calls in enumerate(model.turns) for call in calls if call.delegate]
    legs = []
    scripts = [(turn, str(call.delegate), call.request) for turn, call in delegations]
    for turn, agent, request in scripts or [(0, MAIN, "")]:
        script = model.scripts[agent]
        used = [by_name[c.tool] for calls in script.turns for c in calls if c.tool in by_name] or spots
        asks_again = all(spot.asks_again for spot in used)
        needs_more = len(script.turns) > 1 or script.times != 1
        if not asks_again and (needs_more or any(fault.model for fault in variant.plan.faults)):
            raise Unfit(
                "It needs the model to be given a tool's result, and this agent does not ask it again."
            )
        route, place = used[0].route, used[0].place
        if variant.plan.unoffered:
            if not (before := used[0].step_before) or any(each.tool.name in before[1].tools for each in used):
                raise Unfit("It needs a request that offers none of its tools.")
            (route, place), asks_again = before, True
        legs.append(Leg(route, place.id, agent, request, turn, asks_again))
    if len({leg.place for leg in legs}) < len(legs) and not spots[0].carries_request:
        raise Unfit("It needs a sub-agent that is given the supervisor's request.")
    return legs


def _brief(survey: Survey, spots: Sequence[Spot]) -> dict[str, Any]:
    tested = {spot.tool.name: spot for spot in spots}
    hops = {(hop.place, hop.choice.tool) for spot in spots for hop in spot.route}
    on_the_way = {
        each.tool.name: each.table
        for each in survey.spots
        if (each.place.id, each.tool.name) in hops or (each.leads_on and each.tool.name in survey.closers)
    }
    tables = {
        name: {**spot.table, "returns": spot.returns, "called_by_app": name in survey.called_by_app}
        | {"replace": "effect_at" not in spot.table, "pauses": bool(spot.asked) and not spot.asks_inside}
        for name, spot in tested.items()
    }
    aside = {*on_the_way, *survey.closers, *survey.called_by_app} - tested.keys()
    served = sorted({(each.facts["mcp"], each.tool.name) for each in survey.spots if "mcp" in each.facts})
    return {"input": survey.input, "tables": on_the_way | tables, "aside": sorted(aside), "mcp": served}
