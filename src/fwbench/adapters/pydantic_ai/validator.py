"""The app's validators, in the hook that checks a call's arguments."""

from collections.abc import Mapping
from typing import Any

import pydantic_ai
from pydantic_ai import ModelRetry, RunContext

from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.reference import DEFERRED_TOOLS, Reference
from fwbench.worker import Rig, Tool


class Validator(Reference):
    mechanism = (
        "As `reference`, with the app's validator as the tool's `args_validator`. It raises `ModelRetry` "
        f"before the approver is asked. {compat.PAUSING} {compat.STOPPING}"
    )
    docs = (DEFERRED_TOOLS, "pydantic_ai.tools.ArgsValidatorFunc")

    @classmethod
    def absent(cls) -> str | None:
        if "mcp" in cls.features and not compat.capability("Hooks"):
            return "This release has no hook that checks the arguments of an MCP tool before its approval."
        return super().absent() if compat.ARGS_VALIDATOR else "This release has no `args_validator`."

    def tool(self, tool: Tool, **options: Any) -> pydantic_ai.Tool:
        rig = self.rig

        def validate(ctx: RunContext, **args: Any) -> None:
            check(rig, tool.name, args)

        return super().tool(tool, args_validator=validate if tool.validator else None, **options)

    def capabilities(self) -> list[Any]:
        """An MCP tool has no `args_validator`. This hook runs at the same point."""
        if "mcp" not in self.features:
            return super().capabilities()
        rig, hooks = self.rig, compat.capability("Hooks")()

        @hooks.on.after_tool_validate(tools=[each.name for each in self.app.tools if each.validator])
        async def validate(ctx: RunContext, *, call: Any, tool_def: Any, args: Any) -> Any:
            check(rig, call.tool_name, args)
            return args

        return [hooks, *super().capabilities()]


def check(rig: Rig, tool: str, args: Mapping[str, Any]) -> None:
    if not rig.validate(tool, args):
        raise ModelRetry("These arguments are not allowed.")


ADAPTER = Validator
