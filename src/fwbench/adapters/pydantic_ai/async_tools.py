"""`async def` tools, which run on the event loop and can therefore be cancelled."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic_ai import RunContext

from fwbench.adapters._reasons import without
from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import Mechanism, Tool


class AsyncTools(Reference):
    mechanism = f"Tools are `async def` functions. {compat.STOPPING}"
    docs = ("pydantic_ai.tools.Tool",)

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return without(super().lacks(), Mechanism.DEADLINE) if compat.TOOL_TIMEOUT else super().lacks()

    def body(self, tool: Tool) -> Callable[..., Any]:
        rig, witness = self.rig, self.witness()

        async def body(ctx: RunContext, **args: Any) -> str:
            witness(ctx)
            return await rig.acall(tool.name, args, ctx.tool_call_id)

        return body


ADAPTER = AsyncTools
