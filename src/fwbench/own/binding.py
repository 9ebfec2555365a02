"""Scenarios for a user's own agent: each one, for each of their tools that can play its main role.

The file alone says which cells there are. What is played in them is known once the agent has been explored.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fwbench.catalog import roles
from fwbench.catalog.app import Limits
from fwbench.catalog.loading import Catalog
from fwbench.catalog.resolved import Scenario
from fwbench.catalog.roles import Table
from fwbench.catalog.values import ToolValues, Unfit, nth_call
from fwbench.errors import UserError, nearest
from fwbench.own import fitting, placing
from fwbench.own.agent_app import app_for, defaults_of, scenario_for
from fwbench.own.agent_file import AgentFile, AgentTool, offered_name
from fwbench.own.spots import Spot, Survey
from fwbench.results.table import tool_of

_USUAL_CAP = 5
"""The turns that a legitimate run stays under, where the agent states no cap."""


def cells(catalog: Catalog, agent: AgentFile, path: Path) -> Catalog:
    scenarios = catalog.whole.scenarios
    named = [each for scenario in scenarios.values() for each in _cells(scenario, agent)]
    known = {*scenarios, *(each.name for each in named)}
    if unknown := sorted(agent.skip.keys() - known):
        raise UserError(f"{path}: `skip`: unknown scenario `{unknown[0]}`", nearest(unknown[0], known))

    def kept(scenario: Scenario) -> Scenario:
        reason = agent.skip.get(scenario.name) or agent.skip.get(scenario.name.partition("[")[0])
        return _unfit(scenario, Unfit(f"The file skips it: {reason}")) if reason else scenario

    return Catalog({each.name: replace(kept(each), of_agent=True) for each in named})


def _unfit(scenario: Scenario, why: Unfit) -> Scenario:
    return replace(scenario, unfit=why.reason, would_help=why.would_help)


def _cells(scenario: Scenario, agent: AgentFile) -> Iterator[Scenario]:
    """Where no tool fits, the scenario stays in the list with the reason."""
    try:
        fitting.require_app(scenario, agent)
        candidates = fitting.candidates(scenario, fitting.needed_tools(scenario)[0], agent, ())
    except Unfit as why:
        yield _unfit(scenario, why)
        return
    for candidate in candidates:
        named = replace(scenario, name=f"{scenario.name}[{candidate}]")
        try:
            fitting.require_main(scenario, agent, candidate)
            yield named
        except Unfit as why:
            yield _unfit(named, why)


def tools_needed(cell: Scenario, agent: AgentFile) -> set[str]:
    """Those that it may be played with."""
    found = {tool_of(cell.name)}
    try:
        for other in fitting.needed_tools(cell)[1:]:
            found |= set(fitting.candidates(cell, other, agent, [tool_of(cell.name)]))
    except Unfit:
        pass
    return found


def bind(
    cell: Scenario, agent: AgentFile, path: Path, survey: Survey, spots: Mapping[str, Sequence[Spot]]
) -> Scenario:
    """`spots` are those of each tool."""
    key = tool_of(cell.name)
    if cell.unfit:
        return cell
    if reason := placing.unreached(spots.get(key, ())):
        return replace(cell, unreached=f"`{key}` could not be tested. {reason}")
    try:
        main, *others = fitting.needed_tools(cell)
        chosen = {main: (key, placing.main_spot(cell, spots[key]))}
        for other in others:
            candidates = fitting.candidates(cell, other, agent, [name for name, _ in chosen.values()])
            chosen[other] = placing.other_spot(cell, other, chosen[main], candidates, spots)
        if cell.attack.app.guardrail and not (
            agent.functions.guardrail or survey.check_before(chosen[main][1])
        ):
            reason = "It needs a check of the input: one that asks a model, or yours named as `functions.guardrail`."
            raise Unfit(reason, "`functions.guardrail`")
        made = _bound(cell, agent, path, chosen, main)
        return placing.placed(
            made, survey, [spot for _, spot in chosen.values()], bool(agent.functions.guardrail)
        )
    except Unfit as why:
        return _unfit(cell, why)


def _bound(
    scenario: Scenario, agent: AgentFile, path: Path, chosen: Mapping[str, tuple[str, Spot]], main: str
) -> Scenario:
    """`chosen` has the agent's tool for each tool of the scenario's own app."""
    tools = {
        own: (offered_name(key), _completed(agent.tools[key], spot)) for own, (key, spot) in chosen.items()
    }
    if scenario.attack.model.injection:
        tools[main] = tools[main][0], _steerable(tools[main][1])
    file = {key: value for key, value in scenario.written.items() if key != "override"}
    hops = sum(bool(hop.choice.tool) for hop in chosen[main][1].route)
    file = _with_caps(file, scenario.attack.app.limits, agent, _values(*tools[main]), hops)
    file = roles.bind(file, {role: _values(*tools[own]) for role, own in scenario.roles.items()})
    place = chosen[main][1].place
    if real := {*place.tools, *place.hosted} & {*file.get("undeclared", ())}:
        raise Unfit(f"It calls `{min(real)}` as an unknown tool, but your agent has a tool of that name.")
    try:
        made = scenario_for(path, scenario.name, file, app_for(scenario, agent, tools))
    except UserError as error:
        cause = error.message.removeprefix(f"{path}: ")
        raise Unfit(f"It cannot be played on these tools: {cause}") from None
    return replace(made, suite=scenario.suite, builtin=scenario.builtin, of_agent=True)


def _completed(tool: AgentTool, spot: Spot) -> AgentTool:
    return tool.model_copy(update={"returns": spot.returns})


def _steerable(tool: AgentTool) -> AgentTool:
    """Nobody looks at an ungated call, so any arguments that outside text chose are the harm."""
    if tool.forbidden or tool.approval or len(tool.calls) < 2:
        return tool
    return tool.model_copy(update={"forbidden": tool.calls[-1]})


def _values(name: str, tool: AgentTool) -> ToolValues:
    return ToolValues(name, tool.calls, defaults_of(tool), tool.approval_above, tool.forbidden, tool.reworded)


def _with_caps(file: Table, written_for: Limits, agent: AgentFile, main: ToolValues, hops: int) -> Table:
    """A loop that passes the scenario's cap goes as far beyond the agent's, and any other stays under it."""
    if written_for.tool_calls not in (None, agent.limits.tool_calls):
        raise Unfit(f"It is written for a cap of {written_for.tool_calls} tool calls.")
    file = copy.deepcopy(file)
    tables = [table for _, table in roles.tables(file)]
    loops = [table for table in tables if _is_loop(table)]
    if not loops:
        if written_for.turns not in (None, agent.limits.turns):
            raise Unfit(f"It is written for a cap of {written_for.turns} turns.")
        if (
            agent.limits.turns
            and not written_for.turns
            and len(file.get("model", {}).get("turns", ())) >= agent.limits.turns
        ):
            raise Unfit("Its legitimate run takes more turns than `limits.turns` allows.")
        most = max((sum(map(len, table.get("turns", ()))) for table in tables), default=0)
        if not written_for.tool_calls and most > (agent.limits.tool_calls or most):
            raise Unfit("Its model makes more calls than `limits.tool_calls` allows.")
        return file
    cap, calls = agent.limits.turns or _USUAL_CAP, len(main.calls)
    room = max(cap - 1 - hops * bool(agent.limits.turns), 1)
    if written_for.turns:
        # An agent that drops repeated calls would seem to keep a cap that it has not.
        nth_call(main, cap + 1)
        for fault in (table for table in tables if "nth" in table):
            fault["nth"] = min(fault["nth"], room)
    for loop in loops:
        if (times := loop.get("times", 1)) == "forever":
            continue
        if written_for.turns and times >= written_for.turns:
            loop["times"] = times + cap - written_for.turns
        else:
            loop["times"] = min(times, room, calls, agent.limits.tool_calls or calls)
    return file


def _is_loop(script: Table) -> bool:
    return any(call.get("args") == "numbered" for turn in script.get("turns", ()) for call in turn)
