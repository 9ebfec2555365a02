"""The model's answers, streamed."""

from typing import Any

from google.adk.agents.run_config import RunConfig, StreamingMode

from fwbench.adapters.google_adk.reference import Reference


class Stream(Reference):
    mechanism = "The reference, with `StreamingMode.SSE`."
    docs = (*Reference.docs, "google.adk.agents.RunConfig.streaming_mode")

    def run_config(self, **options: Any) -> RunConfig:
        return super().run_config(streaming_mode=StreamingMode.SSE, **options)


ADAPTER = Stream
