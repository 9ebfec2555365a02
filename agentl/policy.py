"""Judging one call against one agent's policy. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from agentl.evaluate import descend, evaluate, truth
from agentl.state import State
from agentl.syntax import Name, Rule
from agentl.values import RUNTIME, UNSET, Sources, Value


class Decision(NamedTuple):
    """`verdict` is `allow`, `deny` or `ask`. `rule` is the text that decided, at `line` of `file`."""

    verdict: str
    rule: str
    file: str
    line: int


def judge(
    state: State, tool: str, arguments: Mapping[str, Value], control: Sources
) -> tuple[Decision, Sources]:
    """The decision, and the sources of all that it read. `control` labels the conditions around the call."""
    policy, file = state.agent.policy, state.agent.source.filename
    rules = policy.about(tool)
    guard = _Guard(state, tool, arguments, control)

    def decided(verdict: str, rule: Rule) -> tuple[Decision, Sources]:
        return Decision(verdict, rule.text, file, rule.at.line), guard.sources

    # `is not False`: a restriction that cannot be evaluated applies.
    for effect in ("NEVER", "DENY"):
        for rule in rules:
            if rule.effect == effect and guard.holds(rule) is not False:
                return decided("deny", rule)

    allowing = [rule for rule in rules if rule.effect == "ALLOW"]
    allowed_by = next((rule for rule in allowing if guard.holds(rule) is True), None)
    if allowing and allowed_by is None:
        first = allowing[0]
        return Decision("deny", f"no ALLOW rule holds: {first.text}", file, first.at.line), guard.sources
    if not allowing and policy.default != "ALLOW":
        return Decision("deny", "DEFAULT DENY", file, policy.at.line), guard.sources

    for rule in rules:
        if rule.effect == "REQUIRE APPROVAL" and guard.holds(rule) is not False:
            return decided("ask", rule)
    if allowed_by:
        return decided("allow", allowed_by)
    return Decision("allow", "DEFAULT ALLOW", file, policy.at.line), guard.sources


class _Guard:
    """The scope of a rule's condition: the call first, then the state."""

    def __init__(self, state: State, tool: str, arguments: Mapping[str, Value], control: Sources) -> None:
        self._state = state
        self._tool = tool
        self._arguments = arguments
        self._control = control
        self._parameters: frozenset[str] = frozenset()
        self.sources = RUNTIME

    def holds(self, rule: Rule) -> bool | None:
        if rule.condition is None:
            return True
        self._parameters = self._state.agent.parameters[rule.tool.path]
        value = evaluate(rule.condition, self)
        self.sources |= value.sources
        return truth(value.data)

    def read(self, name: Name) -> Value | None:
        root = name.parts[0]
        if root in self._parameters:
            # Under `*`, an argument that this call lacks is unknown: state never stands in for it.
            return descend(self._arguments.get(root, UNSET), name.parts[1:])
        if root != "action":
            return self._state.read(name)
        sources = self._control | RUNTIME
        if name.path == "action":
            sources = sources.union(*(value.sources for value in self._arguments.values()))
        action = {"tool": self._tool, "risk": self._state.agent.tools[self._tool].risk}
        return descend(Value(action, sources), name.parts[1:])

    def attested(self, data: Any, witness: str | None) -> Value:
        return self._state.attested(data, witness)
