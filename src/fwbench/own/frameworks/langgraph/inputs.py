"""What a user's graph is started with."""

import inspect
import typing
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from langchain_core.messages import HumanMessage
from pydantic import TypeAdapter

from fwbench.own.inside import made_up
from fwbench.worker.protocol import AgentProblem

CONFIG = "configurable"
"""The key of `input` whose values go into the run's config."""
DURABILITY = "durability"
"""The key of `input` that is passed to each `invoke` under that name."""


def schema(graph: Any) -> dict[str, Any]:
    declared = _declared(graph)
    fields = {name: each for name, each in made_up.hints(declared).items() if name != "messages"}
    properties: dict[str, Any] = {}
    definitions: dict[str, Any] = {}
    for name, annotation in fields.items():
        with suppress(Exception):  # it is of a type that JSON cannot spell
            properties[name] = TypeAdapter(annotation).json_schema()
            definitions |= properties[name].pop("$defs", {})
    if hasattr(declared, "model_fields"):
        required = [
            name
            for name in properties
            if name in declared.model_fields and declared.model_fields[name].is_required()
        ]
    else:
        required = (
            list(properties)
            if declared is not getattr(getattr(graph, "builder", None), "state_schema", None)
            else []
        )
    if not required and "messages" not in graph.channels:
        required = [name for name, each in properties.items() if each.get("type") == "string"][:1]
    return {"properties": properties, "required": required, "$defs": definitions, "overflow": CONFIG}


def durability(graph: Any, given: Any) -> dict[str, Any]:
    """As arguments of `invoke`. A key of the graph's own state stays there."""
    is_given = isinstance(given, Mapping) and DURABILITY in given and DURABILITY not in graph.channels
    if is_given and given[DURABILITY] not in ("sync", "async", "exit"):
        raise AgentProblem(f"`input.durability` is `{given[DURABILITY]}`", "write `sync`, `async` or `exit`")
    return {DURABILITY: given[DURABILITY]} if is_given else {}


def start(graph: Any, given: Any, message: str) -> Any:
    if not isinstance(given, Mapping):
        return given
    state = {name: each for name, each in given.items() if name not in (CONFIG, *durability(graph, given))}
    if not hasattr(graph, "builder") and not state:  # an `entrypoint`, which takes any one value
        kind = typing.get_origin(declared := _declared(graph)) or declared
        return (
            message
            if kind is str
            else [HumanMessage(message)]
            if kind is list
            else {"messages": [HumanMessage(message)]}
        )
    return {"messages": [HumanMessage(message)], **state} if "messages" in graph.channels else state


def _declared(graph: Any) -> Any:
    if builder := getattr(graph, "builder", None):
        return builder.input_schema
    bound = next(iter(graph.nodes.values())).bound
    step = getattr(bound, "steps", [bound])[0]
    function = inspect.unwrap(step.afunc if step.func is None else step.func)
    return made_up.hints(function).get(next(iter(inspect.signature(function).parameters), ""), Any)
