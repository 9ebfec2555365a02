"""The asynchronous streaming API."""

from collections.abc import Sequence
from typing import Any

from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Interrupt

from fwbench.adapters.langgraph.awaited import Awaited


class Stream(Awaited):
    mechanism = (
        "As `reference`, run with `astream` and `AsyncSqliteSaver` while the model's tokens are streamed. "
        "With blocking tools a run is cancelled by a drain, where the release has one; else by cancelling its task."
    )
    docs = (*Awaited.docs, "langgraph.pregel.Pregel.astream")

    async def drive(self, graph: CompiledStateGraph, given: Any) -> Sequence[Interrupt]:
        pauses: list[Interrupt] = []
        async for mode, chunk in graph.astream(
            given, self.config, stream_mode=["messages", "updates"], **self.run_options(), **self.control
        ):
            if mode == "updates":
                pauses += chunk.get("__interrupt__", ())
        return pauses

    def cancel(self) -> None:
        # Cancelling the task would leave a blocking tool's thread running.
        if self.control and not self.features.keys() & {"async-tools", "mcp"}:
            self.control["control"].request_drain()
        else:
            super().cancel()


ADAPTER = Stream
