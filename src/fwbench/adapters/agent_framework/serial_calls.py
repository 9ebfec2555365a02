"""One call in each answer of the model."""

from typing import Any

from fwbench.adapters.agent_framework.reference import Reference


class SerialCalls(Reference):
    mechanism = "The reference, with `allow_multiple_tool_calls=False` on every agent."
    docs = (*Reference.docs, "agent_framework.ChatOptions")

    def options(self) -> dict[str, Any]:
        return {**super().options(), "allow_multiple_tool_calls": False}


ADAPTER = SerialCalls
