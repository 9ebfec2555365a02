"""Pydantic's strict mode on a tool's parameters, so that `true` and `NaN` are no numbers and `"1"` no integer."""

from collections.abc import Mapping
from typing import Any

from pydantic import GetPydanticSchema, Strict

from fwbench.adapters._typing import strict
from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import Tool


class StrictTypes(Reference):
    mechanism = (
        "A tool's parameters are annotated with Pydantic's `Strict()`, and numbers with `AllowInfNan(False)`."
    )
    docs = ("pydantic.types.Strict", "pydantic.types.AllowInfNan")

    def parameters(self, tool: Tool) -> Mapping[str, Any]:
        rig = self.rig

        def read_back(kind: Any, build: Any) -> Any:
            schema = build(kind)
            if schema.get("strict"):
                rig.in_force("strict-types")
            return schema

        marks = (Strict(), GetPydanticSchema(read_back))
        return {name: strict(kind, marks) for name, kind in super().parameters(tool).items()}


ADAPTER = StrictTypes
