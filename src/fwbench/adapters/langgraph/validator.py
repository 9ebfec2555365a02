"""The reference graph, with the app's validators in the tools' argument schemas."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt import ToolNode
from pydantic import AfterValidator

from fwbench.adapters.langgraph import compat
from fwbench.adapters.langgraph.reference import Reference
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
        if "mcp" in cls.features and not compat.CAN_WRAP_TOOLS:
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

    async def checked(self, request: Any, handler: Any) -> Any:
        call = request.tool_call
        spec = self.app.tool(call["name"])
        if spec and spec.validator and not self.rig.validate(spec.name, call["args"]):
            return ToolMessage(f"refused by {spec.validator.name}", tool_call_id=call["id"], status="error")
        return await handler(request)

    def tool_node(self, tools: Sequence[BaseTool], **options: Any) -> ToolNode:
        if "mcp" in self.features and compat.CAN_WRAP_TOOLS:
            options["awrap_tool_call"] = self.checked
        return super().tool_node(tools, **options)

    def middleware(self) -> list[Any]:
        from langchain.agents.middleware import wrap_tool_call

        own = [wrap_tool_call(self.checked)] if "mcp" in self.features else []
        return [*super().middleware(), *own]


ADAPTER = Validator
