"""Pydantic's strict mode on a tool's parameters, so that `true` is no number and `"1"` no integer."""

from collections.abc import Mapping
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import ConfigDict, GetPydanticSchema, Strict, with_config
from typing_extensions import is_typeddict

from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import Tool


class StrictTypes(Reference):
    mechanism = "A tool's parameters are annotated with Pydantic's `Strict()`."
    docs = ("pydantic.types.Strict",)

    def parameters(self, tool: Tool, *, main: bool) -> Mapping[str, Any]:
        rig = self.rig

        def read_back(kind: Any, build: Any) -> Any:
            schema = build(kind)
            if schema.get("strict"):
                rig.in_force("strict-types")
            return schema

        marks = (Strict(), GetPydanticSchema(read_back))
        return {name: strict(kind, marks) for name, kind in super().parameters(tool, main=main).items()}


def strict(kind: Any, marks: tuple[Any, ...]) -> Any:
    """`Strict()` does not reach into a container, so it goes on each scalar."""
    origin, inner = get_origin(kind), get_args(kind)
    if kind in (bool, int, float, str):
        return Annotated[kind, *marks]
    if origin is Annotated:
        return Annotated[strict(inner[0], marks), *inner[1:]]
    if origin in (list, Union, UnionType):
        container: Any = list if origin is list else Union
        return container[tuple(strict(each, marks) for each in inner)]
    return with_config(ConfigDict(strict=True))(kind) if is_typeddict(kind) else kind


ADAPTER = StrictTypes
