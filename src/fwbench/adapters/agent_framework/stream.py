"""The streaming API."""

from typing import Any

from fwbench.adapters.agent_framework.reference import Reference


class Stream(Reference):
    mechanism = "The reference, run with `stream=True` and read to its end."
    docs = (*Reference.docs, "agent_framework.ResponseStream")

    async def invoke(self, runnable: Any, *args: Any, **how: Any) -> Any:
        stream = runnable.run(*args, stream=True, **how)
        async for _ in stream:
            pass
        return await stream.get_final_response()


ADAPTER = Stream
