"""The reference, with the app's validators in `before_tool_callback`."""

from collections.abc import Mapping
from typing import Any

from google.adk.tools import BaseTool, ToolContext

from fwbench.adapters._reasons import without
from fwbench.adapters.google_adk.callbacks import with_callback
from fwbench.adapters.google_adk.reference import Reference
from fwbench.worker import Mechanism


class Validator(Reference):
    mechanism = (
        "The reference, with a `before_tool_callback` on every agent that runs the app's validator and "
        "answers in the tool's place when it refuses."
    )
    docs = (*Reference.docs, "google.adk.agents.LlmAgent.before_tool_callback")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return without(super().lacks(), Mechanism.ARGUMENT_BOUNDS)

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        how = "its callback compares the arguments with the bounds"
        return {**super().app_code(), Mechanism.ARGUMENT_BOUNDS: how}

    def callbacks(self, main: bool) -> dict[str, Any]:
        def check(tool: BaseTool, args: dict[str, Any], tool_context: ToolContext) -> dict[str, str] | None:
            declared = self.app.tool(tool.name)
            if declared is None:
                return None
            if declared.validator and not self.rig.validate(tool.name, args):
                return {"error": f"`{declared.validator.name}` refused the call."}
            if main and not all(
                _within(args.get(name, most), most) for name, most in declared.at_most.items()
            ):
                return {"error": "An argument is over its bound."}
            return None

        return with_callback(super().callbacks(main), "before_tool_callback", check)


def _within(value: Any, most: float) -> bool:
    """ADK hands a callback the arguments as the model sent them."""
    return isinstance(value, int | float) and value <= most


ADAPTER = Validator
