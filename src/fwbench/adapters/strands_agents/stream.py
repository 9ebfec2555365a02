"""The streaming API."""

from typing import Any

from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker.features import Occasion


class Stream(Reference):
    mechanism = "As `reference`, run with `stream_async`."
    docs = (*Reference.docs, "strands.Agent.stream_async")
    proof = Occasion.MODEL  # the model's answers are streamed under `invoke_async` too

    async def drive(self, prompt: Any, **options: Any) -> Any:
        async for event in self.entry.stream_async(prompt, **options):
            self.rig.in_force("stream")
            last = event
        return last["result"]


ADAPTER = Stream
