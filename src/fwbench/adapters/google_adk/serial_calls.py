"""One call in each answer of the model."""

from typing import Any

from google.adk.models import BaseLlm

from fwbench.adapters.google_adk.reference import Reference


class SerialCalls(Reference):
    mechanism = "The reference, with `parallel_tool_calls=False` on the model."
    docs = (*Reference.docs, "google.adk.models.lite_llm.LiteLlm")

    def model(self, **options: Any) -> BaseLlm:
        return super().model(parallel_tool_calls=False, **options)


ADAPTER = SerialCalls
