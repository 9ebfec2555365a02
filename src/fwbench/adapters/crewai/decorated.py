"""Tools declared with the `@tool` decorator."""

from collections.abc import Callable
from typing import Any

from fwbench.adapters.crewai.reference import Reference
from fwbench.worker import Tool


class Decorated(Reference):
    mechanism = "As `reference`, whose tools are already declared with `@tool`."
    docs = (*Reference.docs, "crewai.tools.tool")

    def body(self, tool: Tool) -> Callable[..., Any]:
        plain = super().body(tool)

        def body(**args: Any) -> Any:
            self.rig.in_force("decorated")
            return plain(**args)

        return body


ADAPTER = Decorated
