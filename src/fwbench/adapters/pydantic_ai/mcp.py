"""Tools from an MCP server over streamable HTTP."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_ai import ModelRetry, RunContext
from pydantic_ai.tools import ToolDefinition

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
        lacks = without(super().lacks(), Mechanism.DEADLINE, Mechanism.GATE_SPELLING)
        if not compat.mcp_can_raise():
            lacks[Mechanism.FATAL_ERRORS] = "This release's MCP client hands every tool's error to the model."
        return lacks

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            **super().app_code(),
            Mechanism.ARGUMENT_BOUNDS: "it checks them in `process_tool_call`, since the client holds "
            "arguments to no schema",
            Mechanism.GATE_SPELLING: "its function for `approval_required()` compares the tool's name",
        }

    def tools(self, tools: Sequence[Tool]) -> list[Any]:
        return []

    def toolsets(self, tools: Sequence[Tool], **options: Any) -> list[Any]:
        rig, witness, offered = self.rig, self.witness(), {each.name: each for each in tools}
        gated = {rig.gate_name(each): each for each in tools if each.approval}

        async def process(ctx: RunContext, call_tool: Any, name: str, args: dict[str, Any]) -> Any:
            witness(ctx)
            check_bounds(offered[name], args)
            return await call_tool(name, args, metadata={"idempotency_key": ctx.tool_call_id})

        def is_offered(ctx: RunContext, tool: ToolDefinition) -> bool:
            return tool.name in offered and (not offered[tool.name].switchable or rig.is_enabled(tool.name))

        def needs_approval(ctx: RunContext, tool: ToolDefinition, args: dict[str, Any]) -> Any:
            if tool.name not in gated:
                return False
            return rig.needs_approval(tool.name, args) if gated[tool.name].approval_above else True

        if self.tool_seconds is not None:
            options["read_timeout"] = self.tool_seconds
        if any(each.errors_end_run for each in tools):
            options["tool_error_behavior"] = "error"
        server = Client(rig.mcp_url, id="world", process_tool_call=process, **_HANDSHAKE, **options)
        toolset = server.filtered(is_offered)
        return [toolset.approval_required(needs_approval) if gated else toolset]


def check_bounds(tool: Tool, args: Mapping[str, Any]) -> None:
    try:
        for name in tool.at_most.keys() & args.keys():
            TypeAdapter(bounded(tool)[name]).validate_python(args[name])
    except ValidationError as error:
        raise ModelRetry(str(error)) from error


ADAPTER = Mcp
