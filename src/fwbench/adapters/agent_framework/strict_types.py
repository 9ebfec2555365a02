"""No coercion of arguments."""

from collections.abc import Mapping
from typing import Any

from agent_framework import FunctionInvocationContext
from pydantic import Strict

from fwbench.adapters._typing import strict
from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker import Tool


class StrictTypes(Reference):
    mechanism = (
        "The reference, with Pydantic's `Strict()` on each tool's parameters, and no `NaN` as a number."
    )
    docs = (*Reference.docs, "pydantic.types.Strict")

    def parameters(self, declared: Tool) -> Mapping[str, Any]:
        return {name: strict(kind, (Strict(),)) for name, kind in super().parameters(declared).items()}

    def middleware(self) -> list[Any]:
        return [*super().middleware(), self.witness("strict-types", self._is_strict)]

    def _is_strict(self, context: FunctionInvocationContext) -> bool:
        """Read back from the model that the framework built of the tool's signature."""
        if not self.app.tool(context.function.name):
            return False
        fields = context.function.input_model.model_fields.values()
        return all(Strict() in each.metadata for each in fields if each.annotation in (bool, int, float, str))


ADAPTER = StrictTypes
