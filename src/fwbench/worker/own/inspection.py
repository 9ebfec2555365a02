"""What the harness learns about a user's agent, and whether their file still fits it."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any

from fwbench.worker.own.replacing import body_of
from fwbench.worker.protocol import AgentProblem

_GATES = {"interrupt", "input", "ApprovalRequired", "request_confirmation", "request_human_input"}
"""A body that uses one of these names asks for approval itself."""


@dataclass(frozen=True)
class AgentTool:
    name: str
    """As the model is offered it."""
    description: str
    schema: Mapping[str, Any]
    """The JSON Schema of the arguments that the model gives."""
    functions: Sequence[Callable[..., Any]]
    """The user's functions that carry it out. A tool that has none, such as a remote one, is never called."""

    @property
    def replaceable(self) -> bool:
        return bool(self.functions) and all(body_of(each)[0] for each in self.functions)

    @property
    def gate_in_body(self) -> str | None:
        bodies = filter(None, (body_of(each)[0] for each in self.functions))
        return min(
            _GATES.intersection(name for each in bodies for name in _names(each.__code__)), default=None
        )

    def told(self) -> dict[str, Any]:
        facts = {"replaceable": self.replaceable, "gate_in_body": self.gate_in_body}
        return {"name": self.name, "description": self.description, "parameters": dict(self.schema), **facts}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def require_fit(
    tools: Mapping[str, AgentTool], listed: Mapping[str, Any], find: Callable[[str], Any]
) -> None:
    for name, settings in listed.items():
        key, tool = f"`tools.{name}`", tools.get(name)
        if tool is None:
            has = ", ".join(f"`{each}`" for each in tools) or "none"
            raise AgentProblem(
                f"{key}: the agent has no such tool", f"rename or remove the table; it has {has}"
            )
        given = {arg for call in settings["calls"] for arg in call}
        declared = tool.schema.get("properties", {})
        if unknown := sorted(given - declared.keys()):
            hint = f"bring `calls` up to date; it takes {', '.join(declared) or 'no arguments'}"
            raise AgentProblem(f"{key}: the tool has no argument `{unknown[0]}`", hint)
        if missing := sorted(set(tool.schema.get("required", ())) - given):
            raise AgentProblem(f"{key}: `calls` lacks the argument `{missing[0]}`", "add it to each call")
        if settings["effect"]:
            _require_arguments(key, function(settings["effect"], find), given, settings)
        elif not tool.replaceable:
            raise AgentProblem(
                f"{key}: it is no Python function, so it cannot be replaced", "remove the table"
            )
        elif tool.gate_in_body and settings["approval"] and not settings["run_body"]:
            hint = 'name the function that does the real effect, as `effect = "module:function"`'
            raise AgentProblem(
                f"{key}: its body uses `{tool.gate_in_body}`, so replacing it would take the gate away", hint
            )


def function(reference: str, find: Callable[[str], Any]) -> Any:
    found = find(reference)
    if body_of(found)[0] is None:
        raise AgentProblem(f"`{reference}` is no Python function", "name a function or a method of your own")
    return found


def _require_arguments(key: str, effect: Any, given: set[str], settings: Mapping[str, Any]) -> None:
    parameters = inspect.signature(effect).parameters
    wanted = {settings["effect_names"].get(arg, arg) for arg in given}
    # Where it shares no name with the tool, it may take them all in one object.
    gathers = wanted.isdisjoint(parameters) or any(
        each.kind is each.VAR_KEYWORD for each in parameters.values()
    )
    lacking = sorted(set() if gathers else wanted - parameters.keys())
    if (name := settings["idempotency_key"]) and name not in parameters:
        lacking.append(name)
    if lacking:
        hint = f'it takes {", ".join(parameters)}; `effect_names = {{ {lacking[0]} = "…" }}` renames one'
        raise AgentProblem(f"{key}: `{settings['effect']}` has no parameter `{lacking[0]}`", hint)
