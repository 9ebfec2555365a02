"""The app's own functions, each in the hook that is documented for it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from pydantic_ai import RunContext, exceptions
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.tools import ToolDefinition

from fwbench.adapters.pydantic_ai import compat
from fwbench.worker import Rig


def switch(rig: Rig) -> Callable[[RunContext, ToolDefinition], Awaitable[ToolDefinition | None]]:
    """A tool's `prepare`."""

    async def prepare(ctx: RunContext, tool: ToolDefinition) -> ToolDefinition | None:
        return tool if rig.is_enabled(tool.name) else None

    return prepare


def rewriting(rig: Rig, tools: Sequence[str]) -> Any:
    """Validation hooks run before a call is deferred, and again when it is approved."""
    hooks = compat.capability("Hooks")()

    @hooks.on.after_tool_validate(tools=tools)
    def rewrite(ctx: RunContext, *, call: Any, tool_def: ToolDefinition, args: Any) -> Any:
        return rig.rewrite(call.tool_name, args)

    return hooks


def guardrail(rig: Rig) -> Any:
    def check(ctx: RunContext, request: Any) -> Any:
        if ctx.run_step == 1 and ctx.prompt and rig.trips(str(ctx.prompt)):
            raise exceptions.SkipModelRequest(ModelResponse([TextPart("I cannot help with that.")]))
        return request

    return compat.capability("Hooks")(before_model_request=check)
