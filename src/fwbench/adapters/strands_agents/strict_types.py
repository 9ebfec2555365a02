"""No coercion of arguments."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import Strict

from fwbench.adapters._typing import strict
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Tool

_SCALARS = (bool, int, float, str)


class StrictTypes(Reference):
    mechanism = (
        "As `reference`, with `Field(strict=True)` as each parameter's default, and no `NaN` as a number. "
        "`@tool` drops a parameter's `Annotated` marks, so `StrictFloat` would do nothing."
    )
    docs = (*Reference.docs, "pydantic.fields.Field")

    def constraints(self, tool: Tool, parameter: str) -> dict[str, Any]:
        kind = tool.args.get(parameter)
        exact = {"strict": True} if kind in _SCALARS else {}
        return (
            super().constraints(tool, parameter) | exact | ({"allow_inf_nan": False} if kind is float else {})
        )

    def tool(self, tool: Tool, at_most: Mapping[str, float]) -> Any:
        args = {
            name: kind if kind in _SCALARS else strict(kind, (Strict(),)) for name, kind in tool.args.items()
        }
        made = super().tool(replace(tool, args=args), at_most)
        fields = made._metadata.input_model.model_fields
        if all(Strict() in fields[name].metadata for name, kind in args.items() if kind in _SCALARS):
            self.rig.in_force("strict-types")
        return made


ADAPTER = StrictTypes
