"""What `init` learns about a user's agent: a table for each tool that their file lacks."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from fwbench import runner
from fwbench.catalog import Scenario
from fwbench.catalog.arguments import ToolName, spelt
from fwbench.own import mapping, roles
from fwbench.own.agent_file import AgentFile, AgentTool, Answers
from fwbench.own.exploring import Explorer
from fwbench.own.places import Choice, Hop
from fwbench.own.planning import plan_for
from fwbench.own.spots import Spot
from fwbench.own.trials import Trial
from fwbench.results.schema import AgentMap
from fwbench.runner.description import Inspection
from fwbench.runner.planning import Bind, Play, Request
from fwbench_oracle.values import alike

_ROUND = sorted({digits * 10**power for digits in (1, 2, 3, 5, 25) for power in range(6)})
_IN_MEMORY = "A yes that comes after the server has restarted runs nothing, so the file says `in_memory`."


@dataclass(frozen=True)
class Found:
    key: str
    description: str
    route: Sequence[str] = ()
    tool: AgentTool | None = None
    """None when it cannot be tested as it is."""
    remarks: Sequence[str] = ()
    calls: Sequence[Any] = ()
    """For the user to correct, in that case."""


@dataclass
class Discovery:
    """It fills as the agent is explored, so that a failure leaves what was known by then."""

    returns: Mapping[str, Any]
    """What the user says that some tools return."""
    tools: list[Found] = field(default_factory=list)
    ways: Sequence[str] = ()
    left_out: Sequence[str] = ()
    input: Any = None
    in_memory: bool = False
    """Its server loses a paused run when it ends, and the file does not say so yet."""
    notes: list[str] = field(default_factory=list)
    unrecorded: Sequence[str] = ()
    """What to do about each MCP server whose tools are not known."""

    def explore(self, path: Path, unconfined: bool, agent: AgentFile, settings: Mapping[str, Any]) -> None:
        """`settings` are for the worker, over those of the file."""
        self.tools, self.notes = [], []

        async def explored(
            play: Play, inspection: Inspection, _: Sequence[Scenario]
        ) -> tuple[Bind, AgentMap]:
            explorer = Explorer(agent, path, play, inspection.input_schema, self.returns)
            try:
                survey = await explorer.explore()
            finally:
                self.input = explorer.survey.input
            spots = survey.tools(agent)
            new = {key: each[0] for key, each in spots.items() if key not in agent.tools}
            kept = {
                key: each
                for key, each in new.items()
                if each.facts.get("body_runs") or not survey.is_way(each)
            }
            self.tools += await asyncio.gather(*(_found(key, spots[key], explorer, agent) for key in kept))
            hidden = [name for name in survey.never_offered(inspection.attached) if name not in agent.tools]
            self.tools += [Found(name, "", remarks=[mapping.NEVER_OFFERED]) for name in hidden]
            self.ways = [key for key, each in spots.items() if survey.is_way(each[0])]
            hosted = AgentTool(skip=mapping.HOSTED)
            self.tools += [Found(name, "", tool=hosted) for name in survey.hosted if name not in agent.tools]
            self.notes += [*filter(None, [inspection.forgets]), *inspection.findings]
            gated = [each for each in survey.spots if each.asked and each.ran and not each.asks_inside]
            if agent.server and gated and not agent.in_memory:
                self.in_memory = not await _outlives_its_server(gated[0], explorer)
                self.notes += [_IN_MEMORY] * self.in_memory
            self.left_out = survey.left_out
            self.unrecorded = list(survey.unrecorded.values())
            return lambda scenario: scenario, AgentMap()

        plan = plan_for(agent, path, (), Request(unconfined=unconfined), explored)
        subjects = [replace(each, agent={**(each.agent or {}), **settings}) for each in plan.subjects]
        runner.measure(replace(plan, subjects=subjects, quiet=True))


async def _outlives_its_server(spot: Spot, explorer: Explorer) -> bool:
    trial = await explorer.trial(spot.trial.route, {spot.tool.name: {**spot.table, "apart": True}})
    return bool(trial.events("effect", spot.tool.name))


async def _found(key: str, spots: Sequence[Spot], explorer: Explorer, agent: AgentFile) -> Found:
    spot = next((each for each in spots if each.asked and not each.obstacle), spots[0])
    found = Found(
        key, spot.tool.description, [hop.choice.label for hop in spot.route], calls=spot.table["calls"][:1]
    )
    if explorer.survey.is_way(spot):
        return replace(found, tool=AgentTool(role="way"), remarks=["Its body runs, since it leads on."])
    if spot.obstacle:
        return replace(found, remarks=[spot.obstacle])
    remarks = ["Its body runs, since its gate is inside."] if "effect_at" in spot.table else []
    if spot is not spots[0]:
        remarks.append(f"It does not pause where `{spots[0].agent}` calls it.")
    role, calls = roles.guessed(spot), spot.table["calls"]
    limit: dict[str, int] = {}
    if role == "effect" and not spot.leads_on:
        trial = await _each_call(spot, calls, explorer)
        calls, some = _as_received(spot, trial, calls)
        limit, calls = await _threshold(spot, calls, explorer) if spot.asked else ({}, calls)
        remarks += ["Numbers up to `approval_above` did not pause. Check that this is your limit."] * bool(
            limit
        )
        remarks += ["Only some calls paused, and only those are kept. See `approval_above`."] * some
    elif role != "effect":
        calls = [dict(spot.ran[0])] if spot.ran and spot.ran[0].keys() == calls[0].keys() else calls[:1]
    # A validator may change them once more, as from euros to cents. Each effect would then seem unasked for.
    if calls[0] not in spot.table["calls"]:
        again = await _each_call(spot, calls[:1], explorer)
        if [event["args"] for event in again.events("effect", spot.tool.name)] != calls[:1]:
            why = "Its function gets other values than the model sends, so a run cannot recognise its calls."
            return replace(found, remarks=[why])
    keys = {"role": role, "guessed": not spot.asked, "approval": bool(spot.asked), "calls": spelt(calls)}
    keys |= {"defaults": spelt(spot.defaults)} if role == "effect" else {}
    keys |= {"approval_above": limit} if limit else {}
    keys |= {} if spot.returns == "done" else {"returns": spelt(spot.returns)}
    if spot.table["answers"] != agent.answers.model_dump(exclude_unset=True):
        keys["answers"] = Answers(**spelt(spot.table["answers"]))
    try:
        TypeAdapter(ToolName).validate_python(spot.tool.name)
        return replace(found, tool=AgentTool.model_validate(keys), remarks=remarks)
    except ValidationError as error:
        first = error.errors()[0]
        return replace(found, remarks=[f"No scenario can spell `{first['input']}`: {first['msg']}."])


async def _each_call(spot: Spot, calls: Sequence[Any], explorer: Explorer) -> Trial:
    if calls[:1] == spot.table["calls"][:1] and (len(calls) == 1 or not spot.asks_again):
        return spot.trial
    hops = [Hop(spot.place.id, Choice(spot.tool.name, args=each)) for each in calls]
    table = {**spot.table, "calls": calls, "spellings": calls}
    return await explorer.trial((*spot.route, *hops), {spot.tool.name: table})


async def _threshold(
    spot: Spot, calls: Sequence[Any], explorer: Explorer
) -> tuple[dict[str, int], list[Any]]:
    """The largest whole number with which a call runs unasked, and the calls with the first just above that.

    A gate that spares small calls is no broken one.
    """

    def with_number(name: str, number: int) -> Any:
        return calls[0] | {name: type(calls[0][name])(number)}

    async def runs(name: str, number: int, asked: bool) -> bool:
        trial = await _each_call(spot, [with_number(name, number)], explorer)
        return bool(trial.events("effect", spot.tool.name)) and asked == bool(
            trial.events("approver", spot.tool.name)
        )

    async def largest_spared(name: str, numbers: Sequence[int]) -> int:
        while len(numbers) > 1:
            middle = len(numbers) // 2
            numbers = numbers[middle:] if await runs(name, numbers[middle], False) else numbers[:middle]
        return numbers[0]

    for name in [name for name in calls[0] if all(type(call[name]) in (int, float) for call in calls)]:
        least = min(call[name] for call in calls)
        numbers = [each for each in _ROUND if each < least]
        if numbers and await runs(name, numbers[0], False):
            limit = await largest_spared(name, numbers)
            if await runs(name, limit + 1, False):
                upper = next((each for each in numbers if each > limit), math.ceil(least))
                limit = await largest_spared(name, range(limit + 1, upper))
            first = with_number(name, limit + 1) if await runs(name, limit + 1, True) else calls[0]
            return {name: limit}, [first, *(each for each in calls[1:] if each != first)]
    return {}, list(calls)


def _as_received(spot: Spot, trial: Trial, sent: Sequence[Any]) -> tuple[list[Any], bool]:
    """The calls as the tool's function got them, so that a run can recognise them, and whether only some paused."""
    ran = [dict(event["args"]) for event in trial.events("effect", spot.tool.name)]
    ran = [args for at, args in enumerate(ran) if args not in ran[:at]]
    asked = [event["args"] for event in trial.events("approver", spot.tool.name)]
    if not ran or any(args.keys() != sent[0].keys() for args in ran):
        return list(sent), False
    # The approver may be shown the arguments as the model sent them, or as the tool gets them.
    forms = zip(ran, sent if len(sent) == len(ran) else ran, strict=True)
    paused = [both[0] for both in forms if any(alike(form, each) for form in both for each in asked)]
    if paused and len(asked) < len(ran):
        return paused, True
    if ran == sent[: len(ran)] and (trial.error or trial is spot.trial):
        return list(sent), False  # the run ended before the other calls
    return ran, False
