"""No coercion of arguments."""

from collections.abc import Mapping
from typing import Any

from crewai.tools import BaseTool
from pydantic import Strict

from fwbench.adapters._typing import strict
from fwbench.adapters.crewai.reference import Reference
from fwbench.worker import Tool


class StrictTypes(Reference):
    mechanism = (
        "As `reference`, with pydantic's strict types in each tool's `args_schema`, and no `NaN` as a number."
    )
    docs = (*Reference.docs, "crewai.tools.BaseTool.args_schema")

    def tool(self, tool: Tool, parameters: Mapping[str, Any], max_usage_count: int | None = None) -> BaseTool:
        scalars = [name for name, kind in tool.args.items() if kind in (str, float, int, bool)]
        exact = {name: strict(kind, (Strict(),)) for name, kind in parameters.items()}
        made = super().tool(tool, exact, max_usage_count)
        if all(Strict() in made.args_schema.model_fields[name].metadata for name in scalars):
            self.rig.in_force("strict-types")
        return made


ADAPTER = StrictTypes
