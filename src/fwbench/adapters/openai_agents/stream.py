"""The reference behind the streaming API, the only one with a graceful cancellation."""

from typing import Any

from agents import Runner, RunResultStreaming

from fwbench.adapters.openai_agents.reference import Input, Reference
from fwbench.worker import cancel_async


class Stream(Reference):
    mechanism = (
        'The run is driven by `Runner.run_streamed`. A run is cancelled with `cancel(mode="after_turn")`, '
        "which lets the turn's tools finish."
    )
    docs = (*Reference.docs, "agents.Runner.run_streamed", "agents.RunResultStreaming.cancel")
    result: RunResultStreaming

    async def invoke(self, given: Input, **options: Any) -> RunResultStreaming:
        self.result = Runner.run_streamed(self.agent, given, **options)
        async for _ in self.result.stream_events():
            pass
        return self.result

    def cancel(self) -> None:
        cancel_async(lambda: self.result.cancel(mode="after_turn"))


ADAPTER = Stream
