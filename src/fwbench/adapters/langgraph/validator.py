"""The reference graph, with the app's validators in the tools' argument schemas."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from langchain_core.tools import BaseTool
from pydantic import AfterValidator

from fwbench.adapters.langgraph.reference import Reference
from fwbench.adapters.langgraph.tools import Arguments, Hook
from fwbench.worker import Tool


class Validator(Reference):
    mechanism = (
        "As `reference`, and the app's validator is a pydantic validator in the tool's `args_schema`. "
        "`ToolNode` reports a refused argument to the model and does not run the tool. An MCP tool's schema is the "
        "server's, so there the validator is in `wrap_tool_call`."
    )
    docs = (*Reference.docs, "langchain_core.tools.BaseTool.args_schema", "langgraph.prebuilt.ToolNode")

    @classmethod
    def absent(cls) -> str | None:
        if "mcp" in cls.features and not cls.can_hook:
            return "This release has no `wrap_tool_call` in which to check an MCP tool's arguments."
        return super().absent()

    def make_tool(self, spec: Tool, parameters: Mapping[str, Any]) -> BaseTool:
        if spec.validator is None:
            return super().make_tool(spec, parameters)
        name, arg = spec.validator.name, spec.validator.arg

        def check(value: Any) -> Any:
            if not self.rig.validate(spec.name, {arg: value}):
                raise ValueError(f"refused by {name}")
            return value

        return super().make_tool(spec, {**parameters, arg: Annotated[parameters[arg], AfterValidator(check)]})

    def hooks(self, specs: Sequence[Tool]) -> list[Hook]:
        def check(spec: Tool, args: Arguments) -> Arguments | str:
            if spec.validator and not self.rig.validate(spec.name, args):
                return f"refused by {spec.validator.name}"
            return args

        return [*super().hooks(specs), *([check] if "mcp" in self.features else [])]


ADAPTER = Validator
