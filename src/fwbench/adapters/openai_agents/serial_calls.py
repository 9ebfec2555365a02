"""One tool call in each answer of the model."""

from fwbench.adapters.openai_agents.reference import Reference
from fwbench.adapters.openai_agents.tools import Options


class SerialCalls(Reference):
    mechanism = "Every agent has `ModelSettings(parallel_tool_calls=False)`."
    docs = (*Reference.docs, "agents.ModelSettings")

    def model_settings(self) -> Options:
        return super().model_settings() | {"parallel_tool_calls": False}


ADAPTER = SerialCalls
