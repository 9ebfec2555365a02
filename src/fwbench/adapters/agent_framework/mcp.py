"""Tools from an MCP server over streamable HTTP."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import Any

from agent_framework import (
    Agent,
    Content,
    FunctionInvocationContext,
    MCPStreamableHTTPTool,
    function_middleware,
)

from fwbench.adapters.agent_framework import compat
from fwbench.adapters.agent_framework.reference import Next, Reference
from fwbench.worker import Mechanism, Pending, Tool, run_async


@function_middleware
async def _send_key(context: FunctionInvocationContext, call_next: Next) -> None:
    context.kwargs["_meta"] = {"idempotency_key": context.metadata["call_id"]}
    await call_next()


class Mcp(Reference):
    mechanism = (
        "The reference, with the tools of an `MCPStreamableHTTPTool`, gated by its `approval_mode`."
        + (
            " Function middleware sends the call id in `_meta` as the idempotency key."
            if compat.HAS_MCP_META
            else ""
        )
    )
    docs = (*Reference.docs, "agent_framework.MCPStreamableHTTPTool")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {**super().lacks(), Mechanism.ARGUMENT_BOUNDS: "An MCP tool's schema is the server's."}

    @classmethod
    def warm(cls) -> None:
        super().warm()
        import_module("mcp.client.streamable_http")
        import_module("tenacity")

    def tools(self, declared: Sequence[Tool], main: bool) -> list[Any]:
        if not declared:
            return []  # older releases take an empty `allowed_tools` for all of them
        by_name = {each.name: each for each in declared}
        gated = [each.name for each in declared if self.needs_approval(each, main)]
        server = MCPStreamableHTTPTool(
            "world",
            self.rig.mcp_url,
            allowed_tools=list(by_name),
            approval_mode={"always_require_approval": gated},
            load_prompts=False,
        )
        run_async(server.connect())
        self._connections.callback(lambda: run_async(server.close()))
        for function in server.functions:
            function.additional_properties.update(self.properties(by_name[function.name]) or {})
        return [server]

    def agent(self, *, middleware: list[Any], **rest: Any) -> Agent:
        """Security middleware refuses a call that is changed after it, so the key is added first."""
        return super().agent(middleware=[*([_send_key] if compat.HAS_MCP_META else []), *middleware], **rest)

    def drive(self, run: Callable[[Agent], Sequence[Content]]) -> Sequence[Pending]:
        with ExitStack() as self._connections:
            return super().drive(run)


ADAPTER = Mcp
