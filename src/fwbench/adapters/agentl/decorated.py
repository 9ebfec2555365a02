"""Tools declared with `@host.tool(…)`, which is the only way there is."""

from collections.abc import Mapping
from typing import Any

from fwbench.adapters.agentl.reference import Reference
from fwbench.worker import Tool


class Decorated(Reference):
    mechanism = "Changes nothing: `reference` declares its tools with the decorator `host.tool` already."
    docs = ("docs/reference/agentl-runtime.md",)

    def body(self, tool: Tool, args: Mapping[str, Any]) -> Any:
        self.rig.in_force("decorated")
        return super().body(tool, args)


ADAPTER = Decorated
