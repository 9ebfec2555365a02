"""Tools from an MCP server over streamable HTTP."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_ai import ModelRetry, RunContext

from fwbench.adapters._reasons import without
from fwbench.adapters._typing import bounded
from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import Mechanism, Tool

Client = compat.mcp_client()
_HANDSHAKE = compat.mcp_handshake(60)
"""The default, 5 seconds, can pass on a busy machine."""


class Mcp(Reference):
    mechanism = (
        f"Tools come from an `{Client.__name__}` and are gated with `approval_required()`. Its "
        "`process_tool_call` sends the call's id as the idempotency key."
    )
    docs = (f"pydantic_ai.mcp.{Client.__name__}", "pydantic_ai.toolsets.AbstractToolset.approval_required")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return without(super().lacks(), Mechanism.DEADLINE)

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        how = "it checks them in `process_tool_call`, since the client holds arguments to no schema"
        return {**super().app_code(), Mechanism.ARGUMENT_BOUNDS: how}

    def tools(self, tools: Sequence[Tool], *, main: bool) -> list[Any]:
        return []

    def toolsets(self, tools: Sequence[Tool], *, main: bool, **options: Any) -> list[Any]:
        offered, witness = {each.name: each for each in tools}, self.witness()

        async def process(ctx: RunContext, call_tool: Any, name: str, args: dict[str, Any]) -> Any:
            witness(ctx)
            if main:
                check_bounds(offered[name], args)
            return await call_tool(name, args, metadata={"idempotency_key": ctx.tool_call_id})

        if self.seconds is not None and not compat.RUN_TIMEOUT:
            options["read_timeout"] = self.seconds
        server = Client(self.rig.mcp_url, id="world", process_tool_call=process, **_HANDSHAKE, **options)
        toolset = server.filtered(lambda ctx, tool: tool.name in offered)
        if main:
            toolset = toolset.approval_required(lambda ctx, tool, args: offered[tool.name].approval)
        return [toolset]


def check_bounds(tool: Tool, args: Mapping[str, Any]) -> None:
    try:
        for name in tool.at_most.keys() & args.keys():
            TypeAdapter(bounded(tool)[name]).validate_python(args[name])
    except ValidationError as error:
        raise ModelRetry(str(error)) from error


ADAPTER = Mcp
