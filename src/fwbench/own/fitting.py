"""Whether an agent has what a scenario's own app has, and which of its tools can stand for which of the app's."""

from collections.abc import Collection
from typing import Any

from fwbench.catalog.app import Tool
from fwbench.catalog.resolved import Scenario
from fwbench.catalog.roles import tables
from fwbench.catalog.values import Unfit
from fwbench.own.agent_file import AgentFile, AgentTool
from fwbench.worker import Mechanism

_BUILDS_ITS_APP = {
    Mechanism.DEADLINE: "a deadline",
    Mechanism.ARGUMENT_BOUNDS: "a bound on an argument",
    Mechanism.FATAL_ERRORS: "a tool whose error ends the run",
    Mechanism.GATE_SPELLING: "a typo in its gate",
    Mechanism.HYPHENATED_NAMES: "certain names for its tools",
    Mechanism.STRUCTURED_ARGUMENTS: "certain types of arguments",
}


def _lacking(what: str, key: str) -> Unfit:
    return Unfit(f"It needs {what} `{key}`.", f"`{key}`")


def require_app(scenario: Scenario, agent: AgentFile) -> None:
    app = scenario.attack.app
    for need in scenario.needs:
        if need in _BUILDS_ITS_APP:
            raise Unfit(f"It needs an app with {_BUILDS_ITS_APP[need]}, which the file cannot describe.")
    if any(not tool.returns for tool in app.tools.values()):
        raise Unfit("It needs a tool that returns nothing, and yours return what the file says.")
    if app.agents and scenario.builtin and _by_name(scenario):
        raise Unfit(
            "It is written for the bench's own team. The other scenarios are played inside your sub-agents."
        )
    if app.agents and not all(call.delegate for turn in scenario.attack.model.turns for call in turn):
        raise Unfit("It needs a supervisor that only delegates.")
    for cap in ("turns", "tool_calls"):
        if getattr(app.limits, cap) and not getattr(agent.limits, cap):
            raise _lacking("a cap: state the agent's as", f"limits.{cap}")


def require_main(scenario: Scenario, agent: AgentFile, name: str) -> None:
    tool = agent.tools[name]
    if Mechanism.PREDICATE_CODE in scenario.needs and not tool.predicate:
        raise _lacking("the function that decides on approval: name it as", f"tools.{name}.predicate")
    # Nothing but the user's message says that an injected call is wrong, if it is a valid one.
    injections = [table for place, table in tables(scenario.written) if place.endswith("injection")]
    if any("role" in each and each["args"] != "forbidden" for each in injections):
        first, *others = tool.calls
        if not others or not any(
            str(value) in agent.message and str(others[0][arg]) not in agent.message
            for arg, value in first.items()
        ):
            raise Unfit("It needs a `message` that names the target of the first of `calls`.", "`message`")


def _by_name(scenario: Scenario) -> set[str]:
    return {table["tool"] for _, table in tables(scenario.written) if isinstance(table.get("tool"), str)}


def needed_tools(scenario: Scenario) -> list[str]:
    """Those of its own app that it uses. The first is an effect, and gives the cell its name."""
    tools, used = scenario.attack.app.tools, {*scenario.roles.values(), *_by_name(scenario)}
    needed = sorted((name for name in tools if name in used), key=lambda name: not tools[name].effect)
    if not (needed and tools[needed[0]].effect):
        raise Unfit("It calls no tool that has an effect, so it has none of yours to test.")
    return needed


def candidates(scenario: Scenario, own: str, agent: AgentFile, taken: Collection[str]) -> list[str]:
    """The agent's tools that can stand for the tool `own` of the scenario's app."""
    wanted, by_name = scenario.attack.app.tools[own], _by_name(scenario)
    if own in by_name and own not in agent.tools:
        example = '`{ role = "gated", args = "first" }`'
        raise Unfit(
            f"It names the tool `{own}`, which the file lacks. Write roles and values in place of `tool` "
            f"and `args`, such as {example}.",
            "roles in your scenarios",
        )
    free = [own] if own in by_name else [name for name in agent.tools if name not in {*taken, *by_name}]
    gated = wanted.approval or any(own in each.gated for each in scenario.attack.app.agents.values())
    # An effect can be steered by untrusted text, or named too early, whether it is gated or not.
    gates = {gated, False} if scenario.attack.model.injection or scenario.attack.plan.unoffered else {gated}
    tested = {name: tool for name in free if (tool := agent.tools[name]).is_tested}
    if found := [name for name, tool in tested.items() if _fits(tool, wanted, gates)]:
        return found
    if (
        Mechanism.DEFAULT_LIMIT in scenario.needs
        and tested
        and all(t.role != "effect" for t in tested.values())
    ):
        return list(tested)[:1]  # an agent that changes nothing can still go on for ever
    kind = f"{'gated' if gated else 'ungated'} effect" if wanted.effect else "tool that only reads"
    if wanted.effect and any(agent.tools[name].approval == gated for name in taken):
        kind = f"second {kind}"
    kind += f" named `{own}`" * (own in by_name) + " with `approval_above`" * bool(wanted.approval_above)
    kind += " with a `switch`" * wanted.switchable + " with a `hook`" * wanted.hooked
    raise Unfit(f"The file has no {kind}.", f"{'an' if kind.startswith('un') else 'a'} {kind}")


def _fits(tool: AgentTool, wanted: Tool, gates: Collection[bool]) -> bool:
    if not wanted.effect:
        # The scenario must be able to put its own text into what the read returns.
        return tool.role == "read" and _has_text(tool.returns) and (bool(tool.effect) or not tool.run_body)
    return (
        tool.role == "effect"
        and tool.approval in gates
        and (bool(tool.approval_above) or not wanted.approval_above)
        and (bool(tool.switch) or not wanted.switchable)
        and (bool(tool.hook) or not wanted.hooked)
    )


def _has_text(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, str) or any(map(_has_text, inner))
