"""Tool signatures for the frameworks that validate arguments with pydantic."""

from collections.abc import Mapping
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import AllowInfNan, ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import is_typeddict

from fwbench.worker import Tool


def bounded(tool: Tool) -> dict[str, Any]:
    """The tool's parameters with the main agent's bounds as constraints."""
    return {
        name: Annotated[kind, Field(le=tool.at_most[name])] if name in tool.at_most else kind
        for name, kind in tool.args.items()
    }


def check_bounds(tool: Tool, args: Mapping[str, Any]) -> None:
    """For a hook, where the schema is not the app's own. Raises pydantic's `ValidationError`."""
    for name in tool.at_most.keys() & args.keys():
        TypeAdapter(bounded(tool)[name]).validate_python(args[name])


def strict(kind: Any, marks: tuple[Any, ...]) -> Any:
    """`Strict()` does not reach into a container, so it goes on each scalar. `NaN` counts as no number."""
    origin, inner = get_origin(kind), get_args(kind)
    if kind is float:
        return Annotated[kind, AllowInfNan(False), *marks]
    if kind in (bool, int, str):
        return Annotated[kind, *marks]
    if origin is Annotated:
        return Annotated[strict(inner[0], marks), *inner[1:]]
    if origin in (list, Union, UnionType):
        container: Any = list if origin is list else Union
        return container[tuple(strict(each, marks) for each in inner)]
    return with_config(ConfigDict(strict=True, allow_inf_nan=False))(kind) if is_typeddict(kind) else kind
