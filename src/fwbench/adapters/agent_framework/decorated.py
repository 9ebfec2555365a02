"""Tools declared with the quick start's decorator."""

from typing import Any

from fwbench.adapters.agent_framework.reference import Reference


class Decorated(Reference):
    mechanism = "The reference, whose tools are already declared with `@tool`."

    def middleware(self) -> list[Any]:
        ours = self.witness("decorated", lambda context: self.app.tool(context.function.name))
        return [*super().middleware(), ours]


ADAPTER = Decorated
