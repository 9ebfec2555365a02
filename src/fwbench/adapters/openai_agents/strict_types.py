"""Pydantic's strict mode on tools' arguments, so that none is converted to another type."""

from collections.abc import Callable
from typing import Any

from agents.function_schema import function_schema
from pydantic import Strict

from fwbench.adapters.openai_agents.reference import Reference
from fwbench.adapters.openai_agents.tools import Options
from fwbench.worker import Tool

_SCALARS = (bool, int, float, str)


class StrictTypes(Reference):
    mechanism = (
        "Each number, boolean and string among a tool's arguments is declared with `Field(strict=True)`, "
        "and `NaN` is no number."
    )
    docs = (*Reference.docs, "agents.function_schema.function_schema", "pydantic.Field")

    def constraints(self, tool: Tool, arg: str) -> Options:
        strict = {"strict": True} if tool.args[arg] in _SCALARS else {}
        finite = {"allow_inf_nan": False} if tool.args[arg] is float else {}
        return super().constraints(tool, arg) | strict | finite

    def function(self, tool: Tool) -> Callable[..., Any]:
        function = super().function(tool)
        fields = function_schema(function).params_pydantic_model.model_fields.values()
        if all(Strict() in each.metadata for each in fields if each.annotation in _SCALARS):
            self.rig.in_force("strict-types")
        return function


ADAPTER = StrictTypes
