"""Whether a host and a model can run an agent at all."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from functools import partial

from agentl import syntax
from agentl.errors import HostError
from agentl.host import Host, Untrusted
from agentl.syntax import Agent

_DEFERRING = (inspect.iscoroutinefunction, inspect.isasyncgenfunction, inspect.isgeneratorfunction)


def check_host(agent: Agent, host: Host, llm: object) -> None:
    """Raise `HostError` if a function that the program uses is missing, or would not run when called."""
    needs = sorted(dict(_needs(agent, frozenset(agent.tools), host, llm, set())).items())
    if missing := [what for what, function in needs if not callable(function)]:
        raise HostError(f"the host lacks what `{agent.name}` needs: {', '.join(missing)}")
    if deferring := [what for what, function in needs if _defers(function)]:
        raise HostError(
            f"`async` functions and generators would never run: {', '.join(deferring)}; "
            "write an ordinary function, which may call `asyncio.run(...)`"
        )


def _needs(
    agent: Agent, granted: frozenset[str], host: Host, llm: object, seen: set[object]
) -> Iterator[tuple[str, object]]:
    if (agent, granted) in seen:
        return
    seen.add((agent, granted))
    for name in agent.observes:
        sensor = host.sensors.get(name.path)
        if not isinstance(sensor, Untrusted):
            yield f"sensor `{name.path}`", sensor
        elif callable(sensor.inner):
            yield f"sensor `{name.path}`", sensor.inner
    if callable(host.approver) and any(rule.effect == "REQUIRE APPROVAL" for rule in agent.policy.rules):
        yield "the approver", host.approver
    for statement in agent.walk():
        if isinstance(statement, syntax.Call) and statement.tool in granted:
            yield f"tool `{statement.tool}`", host.tools.get(statement.tool)
            if callable(reconciler := host.reconcilers.get(statement.tool)):
                yield f"the reconciler of `{statement.tool}`", reconciler
        elif isinstance(statement, syntax.Reason):
            yield "a model with a `reason` method", getattr(llm, "reason", None)
        elif isinstance(statement, syntax.Delegate):
            passed_on = granted & {name.path for name in statement.grant}
            yield from _needs(agent.children[statement.at], passed_on, host, llm, seen)


def _defers(function: object) -> bool:
    # `__wrapped__` is not followed: an ordinary wrapper around an `async` function is the remedy.
    while isinstance(function, partial):
        function = function.func
    return any(test(each) for test in _DEFERRING for each in (function, type(function).__call__))
