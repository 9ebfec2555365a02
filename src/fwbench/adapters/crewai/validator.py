"""The app's validators in a hook that comes before the approver's."""

from crewai.hooks import ToolCallHookContext

from fwbench.adapters.crewai import compat
from fwbench.adapters.crewai.reference import Reference
from fwbench.worker import Tool


class Validator(Reference):
    mechanism = "As `reference`, after a hook that blocks a call which the app's validator refuses."

    def register_hooks(self) -> None:
        for tool in self.app.tools:
            if tool.validator:
                self._register_validator(tool)
        super().register_hooks()

    def _register_validator(self, tool: Tool) -> None:
        @compat.before_tool(self.hook_name(tool))
        def validate(context: ToolCallHookContext) -> bool | None:
            if not self.rig.validate(tool.name, context.tool_input):
                return compat.block("refused by the validator")
            return None


ADAPTER = Validator
