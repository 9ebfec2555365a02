"""Tools declared with the quick start's decorator."""

from collections.abc import Mapping
from typing import Any

from fwbench.adapters.langgraph.reference import Reference
from fwbench.worker import Tool


class Decorated(Reference):
    mechanism = "As `reference`, whose tools are already declared with `@tool`."
    docs = (*Reference.docs, "langchain_core.tools.tool")

    def enter_tool(self, spec: Tool, args: Mapping[str, Any]) -> str | None:
        self.rig.in_force("decorated")
        return super().enter_tool(spec, args)


ADAPTER = Decorated
