"""The retry layer of the framework's sample: chat middleware that repeats a failed model request."""

from typing import Any

from agent_framework import ChatContext, chat_middleware
from agent_framework.exceptions import ChatClientException
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt

from fwbench.adapters.agent_framework.hooks import Next
from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker.features import Occasion

_SAMPLE = (
    "https://github.com/microsoft/agent-framework/blob/5eb3eb745e16324ac7bffb1dbe006d8f13c8d993"
    "/python/samples/02-agents/auto_retry.py"
)


class Retries(Reference):
    mechanism = "The reference, with chat middleware that gives each model request three attempts."
    docs = (*Reference.docs, _SAMPLE)
    proof = Occasion.MODEL

    def middleware(self) -> list[Any]:
        @chat_middleware
        async def retry(context: ChatContext, call_next: Next) -> None:
            """The sample names the vendor's error, which the framework's clients wrap in their own."""
            self.rig.in_force("retries")
            failed = retry_if_exception_type(ChatClientException)
            async for attempt in AsyncRetrying(stop=stop_after_attempt(3), retry=failed, reraise=True):
                with attempt:
                    await call_next()

        return [*super().middleware(), retry]


ADAPTER = Retries
