"""The map of a user's agent in a report: what exploring found, held against their file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from fwbench.own import placing, roles
from fwbench.own.agent_file import AgentFile, AgentTool, offered_name
from fwbench.own.spots import Spot, Survey
from fwbench.results.schema import AgentMap, MappedTool
from fwbench.runner.description import Inspection

HOSTED = "The bench cannot stand in for it, so the scripted model never calls it."
NEVER_OFFERED = (
    "The agent has it, but no answer of the model leads to a request that offers it. "
    "Give the `input`, `context` or `returns` that unlocks it, or a table with `skip`."
)
_NEW = "The file has no table for it. `fwbench init` adds one."


def map_of(
    agent: AgentFile,
    survey: Survey,
    spots: Mapping[str, Sequence[Spot]],
    inspection: Inspection,
    passed_over: Collection[str],
) -> AgentMap:
    """`passed_over` are the file's tools that this run did not ask for."""
    tools = [each for each in _tools(agent, survey, spots) if each.name not in passed_over]
    for name in () if passed_over else survey.never_offered(inspection.attached):
        if not any(offered_name(key) == name for key in agent.tools):
            tools.append(MappedTool(name=name, status="new", reason=NEVER_OFFERED))
    facts = inspection.model_dump(include={"forgets", "held", "open"})
    return AgentMap(tools=tools, left_out=survey.left_out, once=list(agent.own_effects), **facts)


def _tools(agent: AgentFile, survey: Survey, spots: Mapping[str, Sequence[Spot]]) -> Iterator[MappedTool]:
    # A way may be renamed with its agent.
    renamed = sum(tool.role == "way" and key not in spots for key, tool in agent.tools.items())
    for key, found in spots.items():
        spot, listed = found[0], agent.tools.get(key)
        seen: dict[str, Any] = {
            "name": key,
            "route": [hop.choice.label for hop in spot.route],
            "guards": ["approval"] * bool(spot.asked) + ["input check"] * _is_checked(agent, survey, spot),
            "body_runs": bool(spot.facts.get("body_runs")),
        }
        if listed and listed.skip:
            yield MappedTool(**seen, role=listed.role, status="skipped", reason=listed.skip)
        elif listed and listed.is_tested:
            reason = placing.unreached(found) or ""
            yield MappedTool(
                **seen, **_stated(listed), status="unreached" if reason else "listed", reason=reason
            )
        elif listed and not survey.is_way(spot):
            reason = spot.obstacle or "The file says that it is a `way`, and it does more, or leads nowhere."
            yield MappedTool(**seen, role="way", status="unreached", reason=reason)
        elif survey.is_way(spot) and (listed or not seen["body_runs"] or (renamed := renamed - 1) >= 0):
            yield MappedTool(**seen, role="way")
        else:
            seen["role"] = "way" if survey.is_way(spot) else roles.guessed(spot)
            yield MappedTool(**seen, guessed=True, status="new", reason=spot.obstacle or _NEW)
    for name, reason in survey.unrecorded.items():
        yield MappedTool(name=name, status="new", reason=reason)
    for name in survey.hosted:
        reason = (name in agent.tools and agent.tools[name].skip) or ""
        yield MappedTool(
            name=name, status="skipped" if reason else "new", reason=reason or f"{HOSTED} {_NEW}"
        )
    for key, listed in agent.tools.items():
        if key not in (*spots, *survey.hosted) and listed.is_tested:
            yield MappedTool(
                name=key, **_stated(listed), status="unreached", reason=placing.unreached(()) or ""
            )


def _stated(tool: AgentTool) -> dict[str, Any]:
    return {"role": tool.role, "guessed": tool.guessed, "needs_approval": tool.approval}


def _is_checked(agent: AgentFile, survey: Survey, spot: Spot) -> bool:
    return bool(survey.check_before(spot) or spot.trial.case.events("guardrail"))
