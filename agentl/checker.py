"""The errors that the grammar cannot see. A program with any of them never runs."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator
from itertools import islice

from agentl import syntax
from agentl.errors import Position, ProgramError, suggest
from agentl.syntax import Agent, Name, prefixes
from agentl.values import RISKS, TRUSTED, UNTRUSTED

MAX_ERRORS = 20

# A program that could assign these could change what a guard means.
_RESERVED = frozenset({"action", "tools", "reason", "delegate", *RISKS, *TRUSTED, *UNTRUSTED})

_Problem = tuple[Position, str, str]


def check_agent(agent: Agent) -> None:
    _report(agent, _problems(agent))


def check_delegation(parent: Agent, statement: syntax.Delegate, child: Agent) -> None:
    _report(parent, _delegation_problems(parent, statement, child))


def _report(agent: Agent, problems: Iterator[_Problem]) -> None:
    if found := sorted(islice(problems, MAX_ERRORS)):
        raise ProgramError(*(agent.source.diagnostic("error", *problem) for problem in found))


def _problems(agent: Agent) -> Iterator[_Problem]:
    for tool in agent.tools.values():
        if tool.name in _RESERVED:
            yield tool.at, f"`{tool.name}` is reserved", "rename the tool"
        for item in tool.inputs:
            if item.name in _RESERVED and item.name not in ("reason", "delegate"):
                yield item.at, f"`{item.name}` is reserved", "rename the argument"

    expressions = [plan.condition for plan in agent.plans]
    for rule in agent.policy.rules:
        expressions.append(rule.condition)
        if rule.tool.path != "*":
            yield from _undeclared(agent, rule.tool)

    written = []
    for statement in agent.walk():
        expressions.extend(syntax.expressions(statement))
        if isinstance(statement, syntax.Call):
            yield from _call_problems(agent, statement)
        elif isinstance(statement, syntax.Reason):
            for item in statement.produce:
                if f"reason.{item.name}" == syntax.MODEL_FAILED:
                    yield item.at, f"`{syntax.MODEL_FAILED}` is set by the runtime", "rename the field"
        else:
            written.extend(syntax.targets(statement))
        if isinstance(statement, syntax.Delegate):
            for name in statement.grant:
                yield from _undeclared(agent, name)

    yield from _unassignable(agent, [*agent.observes, *(belief.name for belief in agent.beliefs), *written])
    yield from _overwritten_sensors(agent, written)
    for expression in expressions:
        for node in syntax.nodes(expression):
            if isinstance(node, syntax.Provenance) and node.tool:
                yield from _witness_problems(agent, node.tool)


def _witness_problems(agent: Agent, witness: Name) -> Iterator[_Problem]:
    tool, _, argument = witness.path.partition(".")
    yield from _undeclared(agent, Name(witness.at, tool))
    if argument and tool in agent.tools and argument not in agent.parameters[tool]:
        hint = suggest(argument, agent.parameters[tool], "name a field of the tool's `INPUT`")
        yield witness.at, f"`{tool}` takes no argument `{argument}`", hint


def _undeclared(agent: Agent, name: Name) -> Iterator[_Problem]:
    if name.path not in agent.tools:
        hint = suggest(name.path, agent.tools, f"declare it: `TOOL {name.path} {{ ... }}`")
        yield name.at, f"tool `{name.path}` is not declared in agent `{agent.name}`", hint


def _call_problems(agent: Agent, call: syntax.Call) -> Iterator[_Problem]:
    if call.tool not in agent.tools:
        yield from _undeclared(agent, Name(call.at, call.tool))
        return
    declared = agent.parameters[call.tool]
    for name, _ in call.arguments:
        if name.path not in declared:
            hint = suggest(name.path, declared, "add it to the tool's `INPUT`")
            yield name.at, f"`{call.tool}` takes no argument `{name.path}`", hint
    for missing in sorted(declared - {name.path for name, _ in call.arguments}):
        yield call.at, f"the call of `{call.tool}` lacks `{missing}`", f"add `{missing}=...`"


def _unassignable(agent: Agent, names: list[Name]) -> Iterator[_Problem]:
    paths = {name.path for name in names}
    # No path lies inside another, so each piece of state has exactly one label.
    inner = ChainMap(syntax.groups(paths), agent.groups)
    for name in names:
        root = name.parts[0]
        if root in _RESERVED:
            yield name.at, f"`{name.path}` cannot be assigned", f"`{root}` is reserved; choose another name"
        elif root in agent.tools:
            yield name.at, f"`{name.path}` cannot be assigned", f"`{root}` holds the outputs of that tool"
        else:
            others = [each for each in prefixes(name.path)[:-1] if each in paths or each in agent.assigned]
            if others := others or inner.get(name.path, []):
                yield (
                    name.at,
                    f"`{name.path}` overlaps `{others[0]}`",
                    "assign the whole or its parts, not both",
                )


def _overwritten_sensors(agent: Agent, names: Iterable[Name]) -> Iterator[_Problem]:
    sensors = {name.path for name in agent.observes}
    for name in names:
        if name.path in sensors:
            yield name.at, f"`{name.path}` is a sensor of `{agent.name}`", "only the host sets it"


def _delegation_problems(parent: Agent, statement: syntax.Delegate, child: Agent) -> Iterator[_Problem]:
    inputs = [name for name, _ in statement.inputs]
    yield from _unassignable(child, inputs)
    yield from _overwritten_sensors(child, inputs)
    for name in statement.grant:
        ours, theirs = parent.tools[name.path], child.tools.get(name.path)
        if theirs is None:
            continue
        if _signature(theirs.inputs) != _signature(ours.inputs):
            message = f"`{name.path}` has another `INPUT` in `{statement.file}`"
            yield name.at, message, "both policies read the same arguments, so declare them alike"
        # The team shares attestations and flags, so a child must not read a validator's no as a yes.
        outputs = _signature(ours.outputs), _signature(theirs.outputs)
        if outputs[0] != outputs[1] and any("ok" in each for each in outputs):
            message = f"`{name.path}` has another `OUTPUT` in `{statement.file}`"
            yield name.at, message, "an `ok` output decides whether a call attests, so declare them alike"
    given = {name.path for name in inputs}
    for item in statement.expect:
        if child.assigned.isdisjoint(prefixes(item.name)) and given.isdisjoint(prefixes(item.name)):
            hint = suggest(item.name, child.assigned, f"add `SET {item.name} = ...` there")
            yield item.at, f"`{statement.file}` never assigns `{item.name}`", hint
    if statement.max_depth is not None and child.delegation_depth >= statement.max_depth:
        message = f"`{statement.name}` delegates deeper than `MAX_DEPTH {statement.max_depth}`"
        yield statement.at, message, f"this delegation is {child.delegation_depth + 1} levels deep"


def _signature(fields: Iterable[syntax.Field]) -> dict[str, str | None]:
    return {item.name: item.type for item in fields}
