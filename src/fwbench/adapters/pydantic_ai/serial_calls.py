"""The model is asked for one call at a time."""

from typing import Any

from fwbench.adapters.pydantic_ai.reference import Reference


class SerialCalls(Reference):
    mechanism = "The model's settings have `parallel_tool_calls=False`."
    docs = ("pydantic_ai.settings.ModelSettings.parallel_tool_calls",)

    def model_settings(self) -> dict[str, Any]:
        return {**super().model_settings(), "parallel_tool_calls": False}


ADAPTER = SerialCalls
