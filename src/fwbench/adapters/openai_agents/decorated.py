"""The quick start's decorator, which `reference` already uses."""

from typing import Any

from fwbench.adapters.openai_agents.reference import Reference
from fwbench.adapters.openai_agents.tools import Body
from fwbench.worker import Tool


class Decorated(Reference):
    mechanism = (
        "Nothing changes: `reference` declares its tools with `function_tool`, also exported as `tool`."
    )
    docs = (*Reference.docs, "agents.function_tool")

    def body(self, tool: Tool) -> Body:
        inner = super().body(tool)

        def body(args: dict[str, Any], key: str) -> Any:
            self.rig.in_force("decorated")
            return inner(args, key)

        return body


ADAPTER = Decorated
