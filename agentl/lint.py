"""Warnings: programs that run, but are probably less safe than their author thinks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from agentl import syntax
from agentl.errors import Diagnostic, Position
from agentl.slips import Slips
from agentl.syntax import Agent, Block, Expression, Name, Operation, Provenance, nodes, prefixes
from agentl.values import RISKS, UNTRUSTED

# A vertex of the flow graph is a path, or the position of a condition. This one is where taint starts.
_ORIGIN = "<untrusted>"
_CALLER = "<caller>"


class _Exposure(NamedTuple):
    """A call that untrusted values can reach. With no `arguments`, they only decide whether it is made."""

    agent: Agent
    call: syntax.Call
    arguments: frozenset[str]
    risky: bool


def check(agent: Agent) -> list[Diagnostic]:
    """The warnings about an agent and its delegates."""
    linter = _Linter()
    for owner, call, arguments, risky in linter.exposures(agent, frozenset(), tainted=False, steered=False):
        if risky:
            first = min(arguments, default="action")
            what = (
                f"an untrusted value can reach `{first}` of" if arguments else "untrusted input can trigger"
            )
            risk = owner.tools[call.tool].risk or "undeclared"
            attested = f" AND NOT ATTESTED({first}, a_validator.its_argument)" if arguments else ""
            linter.warn(
                owner,
                call.at,
                f"{what} `{call.tool}` (risk {risk}), which has no provenance guard",
                f"add `NEVER {call.tool} WHEN UNTRUSTED({first}){attested}` to the policy",
            )
    return sorted(linter.warnings.values(), key=lambda each: (each.filename, each.line, each.column))


class _Linter:
    def __init__(self) -> None:
        self.warnings: dict[object, Diagnostic] = {}
        self._known: dict[object, list[_Exposure]] = {}

    def warn(self, agent: Agent, at: Position, message: str, hint: str) -> None:
        warning = agent.source.diagnostic("warning", at, message, hint)
        self.warnings[warning.filename, at, message] = warning

    def exposures(
        self, agent: Agent, inputs: frozenset[str], *, tainted: bool, steered: bool
    ) -> list[_Exposure]:
        """The exposed calls that neither `agent` nor a delegate below it guards.

        `tainted`: some input is untrusted. `steered`: the delegation happens under an untrusted condition.
        """
        key = (agent, inputs, tainted, steered)
        if key not in self._known:
            Slips(agent, inputs, partial(self.warn, agent)).find()
            flow = _Flow(agent, [*(inputs if tainted else ()), *([_CALLER] if steered else ())])
            found = {(each.agent, each.call.at, each.arguments): each for each in self._exposed(agent, flow)}
            self._known[key] = [
                each._replace(risky=each.risky or _risky(agent.tools[each.call.tool]))
                for each in found.values()
                if not _guarded(agent.policy, each)
            ]
        return self._known[key]

    def _exposed(self, agent: Agent, flow: _Flow) -> Iterator[_Exposure]:
        for statement, control in flow.sinks:
            steered = control in flow.tainted
            bindings = statement.arguments if isinstance(statement, syntax.Call) else statement.inputs
            reached = frozenset(name.path for name, value in bindings if steered or flow.reaches(value))
            if isinstance(statement, syntax.Call):
                if reached or steered:
                    yield _Exposure(agent, statement, reached, False)
                continue
            child, grant = agent.children[statement.at], {name.path for name in statement.grant}
            inputs = frozenset({syntax.DELEGATE_TASK, *(name.path for name, _ in bindings)})
            below = self.exposures(child, inputs, tainted=bool(reached), steered=steered)
            yield from (each for each in below if each.call.tool in grant)


class _Flow:
    """Which paths can hold untrusted values. It ignores the order of statements, so it errs toward yes."""

    def __init__(self, agent: Agent, tainted_by_caller: list[str]) -> None:
        self.sinks: list[tuple[syntax.Call | syntax.Delegate, object]] = []
        self._edges: defaultdict[object, list[object]] = defaultdict(list)
        self._edges[_ORIGIN] = [
            *tainted_by_caller,
            *agent.tools,
            "reason",
            "tools",
            *(belief.name.path for belief in agent.beliefs if belief.source in UNTRUSTED),
        ]
        for plan in agent.plans:
            self._visit(plan.body, self._depend(plan.at, plan.condition, _CALLER))
        self.tainted: set[object] = set()
        stack: list[object] = [_ORIGIN]
        while stack:
            if (vertex := stack.pop()) not in self.tainted:
                self.tainted.add(vertex)
                stack.extend(self._edges[vertex])

    def reaches(self, expression: Expression) -> bool:
        return not self.tainted.isdisjoint(_reads(expression))

    def _depend(self, vertex: object, expression: Expression | None, control: object) -> object:
        for read in (control, *_reads(expression)):
            self._edges[read].append(vertex)
        return vertex

    def _visit(self, block: Block, control: object) -> None:
        for statement in block.statements:
            match statement:
                case syntax.Call():
                    self.sinks.append((statement, control))
                case syntax.Delegate():
                    self.sinks.append((statement, control))
                    self._edges[_ORIGIN].extend(item.name for item in statement.expect)
                case syntax.Set():
                    self._depend(statement.target.path, statement.value, control)
                case syntax.If():
                    inner = self._depend(statement.at, statement.condition, control)
                    self._visit(statement.then, inner)
                    self._visit(statement.otherwise, inner)
                case syntax.ForEach():
                    inner = self._depend(statement.at, statement.items, control)
                    self._depend(statement.variable.path, None, inner)
                    self._visit(statement.body, inner)
                case syntax.Loop():
                    self._visit(statement.body, self._depend(statement.at, statement.until, control))


def _reads(expression: Expression | None) -> Iterator[str]:
    for node in nodes(expression):
        if isinstance(node, Name):
            yield from prefixes(node.path)
        elif isinstance(node, Provenance) and node.function == "ATTESTED":
            yield _ORIGIN


def _risky(tool: syntax.Tool) -> bool:
    return tool.risk is None or RISKS[tool.risk] >= RISKS["HIGH"]


def _guarded(policy: syntax.Policy, exposure: _Exposure) -> bool:
    """Whether the policy can stop this call for where its values came from. Approval does not count."""
    rules = policy.about(exposure.call.tool)

    def turns(rule: syntax.Rule, to: bool) -> bool:
        return rule.condition is not None and to in _leanings(rule.condition, exposure)

    if any(rule.condition is None or turns(rule, True) for rule in rules if rule.effect in ("NEVER", "DENY")):
        return True
    allowing = [rule for rule in rules if rule.effect == "ALLOW"]
    return all(turns(rule, False) for rule in allowing) if allowing else policy.default == "DENY"


def _leanings(condition: Expression, exposure: _Exposure) -> set[bool]:
    """The truth values toward which the exposure's untrusted, unattested arguments push a condition."""
    if isinstance(condition, Provenance):
        if _concerns(condition, exposure) and condition.function != "ORIGIN":
            return {condition.function in ("UNTRUSTED", "LLM_DERIVED")}
        return set()
    if not isinstance(condition, Operation):
        return set()
    inner = set[bool]().union(*(_leanings(operand, exposure) for operand in condition.operands))
    if condition.operator in ("AND", "OR"):
        return inner
    if condition.operator == "NOT":
        return {not leaning for leaning in inner}
    constants = [operand.data for operand in condition.operands if isinstance(operand, syntax.Constant)]
    if condition.operator in ("==", "!=") and constants and type(constants[0]) is bool:
        return {(leaning == constants[0]) == (condition.operator == "==") for leaning in inner}
    about_origin = any(
        isinstance(node, Provenance) and node.function == "ORIGIN" and _concerns(node, exposure)
        for node in nodes(condition)
    )
    return {True, False} if about_origin else set()


def _concerns(test: Provenance, exposure: _Exposure) -> bool:
    names = [node for node in nodes(test.operand) if isinstance(node, Name)]
    return any(name.path == "action" or name.parts[0] in exposure.arguments for name in names)
