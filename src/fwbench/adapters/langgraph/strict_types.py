"""No coercion of arguments."""

from collections.abc import Mapping
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import Strict

from fwbench.adapters._typing import strict
from fwbench.adapters.langgraph.probe import Probe
from fwbench.adapters.langgraph.reference import Reference
from fwbench.worker import Tool


class StrictTypes(Reference):
    mechanism = (
        "As `reference`, with pydantic's strict types in each tool's `args_schema`, and no `NaN` as a number."
    )
    docs = (*Reference.docs, "langchain_core.tools.BaseTool.args_schema")
    strict: tuple[bool, ...] = ()

    def make_tool(self, spec: Tool, parameters: Mapping[str, Any]) -> BaseTool:
        scalars = [name for name in parameters if spec.args[name] in (str, float, int, bool)]
        made = super().make_tool(spec, {name: strict(kind, (Strict(),)) for name, kind in parameters.items()})
        self.strict += (all(Strict() in made.args_schema.model_fields[name].metadata for name in scalars),)
        return made

    def callbacks(self) -> list[Any]:
        return [*super().callbacks(), Probe(self.rig, "strict-types", lambda: set(self.strict) == {True})]


ADAPTER = StrictTypes
