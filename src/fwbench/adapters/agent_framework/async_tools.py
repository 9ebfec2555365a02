"""`async def` tools."""

from collections.abc import Callable
from typing import Any

from agent_framework import FunctionInvocationContext

from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker import Tool


class AsyncTools(Reference):
    mechanism = "The reference, with `async def` tools."

    def body(self, declared: Tool) -> Callable[..., Any]:
        async def body(context: FunctionInvocationContext, **args: Any) -> str:
            return await self.rig.acall(declared.name, args, context.metadata.get("call_id"))

        return body


ADAPTER = AsyncTools
