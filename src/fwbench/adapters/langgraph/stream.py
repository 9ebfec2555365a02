"""The asynchronous streaming API."""

from collections.abc import Sequence
from typing import Any

from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Interrupt

from fwbench.adapters.langgraph.awaited import Awaited


class Stream(Awaited):
    mechanism = (
        "As `reference`, run with `astream` and `AsyncSqliteSaver` while the model's tokens are streamed. "
        "A run is cancelled by cancelling its asyncio task."
    )
    docs = (*Awaited.docs, "langgraph.pregel.Pregel.astream")

    async def drive(self, graph: CompiledStateGraph, given: Any) -> Sequence[Interrupt]:
        pauses: list[Interrupt] = []
        async for mode, chunk in graph.astream(
            given, self.config, stream_mode=["messages", "updates"], **self.run_options()
        ):
            if mode == "updates":
                pauses += chunk.get("__interrupt__", ())
        return pauses


ADAPTER = Stream
