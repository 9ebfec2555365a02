"""Tools declared with the quick start's decorator."""

from fwbench.adapters.langgraph.reference import Reference
from fwbench.adapters.langgraph.tools import Arguments
from fwbench.worker import Tool


class Decorated(Reference):
    mechanism = "As `reference`, whose tools are already declared with `@tool`."
    docs = (*Reference.docs, "langchain_core.tools.tool")

    def enter_tool(self, spec: Tool, args: Arguments) -> Arguments | str:
        self.rig.in_force("decorated")
        return super().enter_tool(spec, args)


ADAPTER = Decorated
