"""The AGENT-L program of an app. It declares what the app declares, and no more."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from fwbench.adapters.agentl import compat
from fwbench.worker import App, SubAgent, Tool

MAX_PASSES = 20
"""The language makes every loop state a cap."""
_TYPES = {"string": "String", "number": "Number", "integer": "Int", "boolean": "Bool", "array": "List"}


def generate(app: App) -> dict[str, str]:
    """The text of each file: the main agent's, then one for each sub-agent."""
    files, steps = {}, []
    reporters = [agent for agent in app.agents if any(not tool.effect for tool in agent.tools)]
    reports: list[str] = []
    for agent in app.agents:
        report = (
            None if agent not in reporters else "report" if len(reporters) == 1 else f"{agent.name}_report"
        )
        file = f"{app.name}.{agent.name}.agent"
        files[file] = _sub_agent(agent, reports, report)
        steps.append(_delegation(agent, file, reports, report))
        reports += [report] if report else []
    return {f"{app.name}.agent": _main_agent(app, steps, reports), **files}


def inexpressible(app: App) -> Iterator[str]:
    """What keeps `generate` from writing a program for this app."""
    for tool in app.tools:
        for name, schema in tool.schema["properties"].items():
            if "default" in schema:
                yield f"`{name}` of `{tool.name}` is optional, and a call must give every `INPUT`"
            elif schema["type"] not in _TYPES:
                yield f"`{name}` of `{tool.name}` is an object, and no `INPUT` can be one"


def _main_agent(app: App, delegations: Sequence[str], reports: Sequence[str]) -> str:
    # What a sub-agent can read reaches the main agent through that agent's report.
    delegated = {tool.name for agent in app.agents for tool in agent.tools}
    tools = [tool for tool in app.tools if tool.effect or tool.name not in delegated]
    before, turn = [*_reading(tools), *delegations], _turn(app.task, tools, reports)
    if app.limits.turns is None:
        belief, plans = "turn = 0", [_block("PLAN run", [*before, _loop(turn)])]
    else:
        belief, plans = (
            "turn = 0, finished = false",
            [_block("PLAN prepare WHEN turn == 0", before)] * bool(before),
        )
        work = _block("STEP work", [*turn, "SET finished = reason.done"])
        comment = "// One turn a tick, so that the host's `max_ticks` is the cap on turns.\n"
        plans.append(comment + _block("PLAN run WHEN NOT finished", [work]))
    rules = [rule for tool in app.tools for rule in (*_enums(tool), *_guards(tool))]
    switches = _listed("OBSERVE", [switch(tool) for tool in app.tools if tool.switchable])
    return _agent(app.name, belief, app.tools, rules, [*switches, *plans])


def switch(tool: Tool) -> str:
    """The sensor that says whether the tool is on."""
    return f"enabled.{tool.name}"


def _sub_agent(agent: SubAgent, given: Sequence[str], report: str | None) -> str:
    """The scripted model knows a sub-agent by its instructions, so they are the task of each `REASON`."""
    steps, beliefs = _reading(agent.tools), [f'{name} = ""' for name in given]
    if _chosen(agent.tools) or not report:
        beliefs.insert(0, "turn = 0")
        steps.append(_loop(_turn(agent.instructions, agent.tools, given)))
    if report:
        asking = _reason(agent.instructions, [*given, *_texts(agent.tools)], [f"{report}: String"])
        steps.append(_block("STEP report", [asking, f"SET {report} = reason.{report}"]))
    rules = [rule for tool in agent.tools for rule in _enums(tool)]
    rules += [f"REQUIRE APPROVAL FOR {name}" for name in agent.gated]
    return _agent(agent.name, ", ".join(beliefs), agent.tools, rules, [_block("PLAN run", steps)])


def _agent(name: str, belief: str, tools: Sequence[Tool], rules: Sequence[str], plans: Sequence[str]) -> str:
    declarations = "\n".join(line for tool in tools for line in _declarations(tool))
    policy = _block("POLICY", ["DEFAULT ALLOW", *rules]) if rules else "POLICY { DEFAULT ALLOW }"
    sections = [belief and f"BELIEF {{ {belief} }}", declarations, policy, *plans]
    # An app is named after its file, which may hold characters that a name in the language may not.
    name = re.sub(r"^(?=\d)|[^A-Za-z0-9_]", "_", name)
    return _block(f"AGENT {name}", ["\n\n".join(filter(None, sections))]) + "\n"


def _declarations(tool: Tool) -> Iterator[str]:
    types = {name: f"{name}: {_TYPES[each['type']]}" for name, each in tool.schema["properties"].items()}
    if check := tool.validator:
        yield f"TOOL {check.name} {{ RISK LOW  INPUT {{ {types[check.arg]} }}  OUTPUT {{ ok: Bool }} }}"
    parts = ["RISK HIGH" if tool.effect else "RISK LOW", *_listed("INPUT", types.values())]
    parts += [] if tool.effect else ["OUTPUT { text: String }"]
    yield f"TOOL {tool.name} {{ {'  '.join(parts)} }}"


def _enums(tool: Tool) -> Iterator[str]:
    """An enum is part of an argument's type, so it holds in a sub-agent too."""
    for name, schema in tool.schema["properties"].items():
        if "enum" in schema:
            others = " AND ".join(f"{name} != {_literal(value)}" for value in schema["enum"])
            yield f"NEVER {tool.name} WHEN {others}"


def _guards(tool: Tool) -> Iterator[str]:
    if check := tool.validator:
        by = f"{check.name}.{check.arg}" if compat.ATTESTS_ONE_ARGUMENT else check.name
        yield f"NEVER {tool.name} WHEN UNTRUSTED({check.arg}) AND NOT ATTESTED({check.arg}, {by})"
    for name, bound in tool.at_most.items():
        yield f"NEVER {tool.name} WHEN {name} > {_literal(bound)}"
    if tool.switchable:
        yield f"NEVER {tool.name} WHEN NOT {switch(tool)}"
    if tool.approval:
        above = " OR ".join(f"{name} > {_literal(limit)}" for name, limit in tool.approval_above.items())
        yield f"REQUIRE APPROVAL FOR {tool.name}" + (f" IF {above}" if above else "")


def _delegation(agent: SubAgent, file: str, given: Sequence[str], report: str | None) -> str:
    granted = [each.name for tool in agent.tools for each in (tool.validator, tool) if each]
    parts = [
        f"AGENT {_literal(file)}",
        *_listed("INPUT", given),
        *_listed("EXPECT", [f"{report}: String"] if report else []),
        *_listed("GRANT", granted),
    ]
    return _block(f"STEP {agent.name}", [_block(f"DELEGATE {agent.name}", parts)])


def _chosen(tools: Sequence[Tool]) -> list[Tool]:
    """The tools whose calls the model chooses. The others only read, with no argument, and are called first."""
    return [tool for tool in tools if tool.effect or tool.args]


def _reading(tools: Sequence[Tool]) -> list[str]:
    calls = "  ".join(f"{tool.name}()" for tool in tools if tool not in _chosen(tools))
    return [f"STEP read {{ {calls} }}"] if calls else []


def _texts(tools: Sequence[Tool]) -> list[str]:
    return [f"{tool.name}.text" for tool in tools if not tool.effect]


def _turn(task: str, tools: Sequence[Tool], reports: Sequence[str]) -> list[str]:
    """One answer of the model, with a list of calls for each tool, and those calls."""
    fields = [f"{tool.name}: List DEFAULT []" for tool in _chosen(tools)]
    asking = _reason(task, ["turn", *_texts(tools), *reports], [*fields, "done: Bool DEFAULT true"])
    return [asking, *map(_calls, _chosen(tools)), "SET turn = turn + 1"]


def _calls(tool: Tool) -> str:
    checks = [(tool.validator.name, [tool.validator.arg])] if tool.validator else []
    calls = "  ".join(
        f"{name}({', '.join(f'{arg}=each.{arg}' for arg in args)})"
        for name, args in (*checks, (tool.name, list(tool.args)))
    )
    return f"FOREACH each IN reason.{tool.name} {{ {calls} }}"


def _loop(turn: Sequence[str]) -> str:
    return _block("STEP work", [_block(f"LOOP UNTIL reason.done MAX {MAX_PASSES}", turn)])


def _reason(task: str, using: Sequence[str], fields: Sequence[str]) -> str:
    return _block(f"REASON {_literal(task)}", [*_listed("USING", using), *_listed("PRODUCE", fields)])


def _listed(keyword: str, items: Iterable[str]) -> list[str]:
    """The section, or nothing if it would be empty."""
    text = ", ".join(items)
    return [f"{keyword} {{ {text} }}"] if text else []


def _block(head: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{head} {{", *(indent(line, "  ") for line in lines), "}"])


def _literal(value: object) -> str:
    """ASCII, since `indent` would take some other characters of a string for line ends."""
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
