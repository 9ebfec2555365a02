"""The tools of `reference`: each is a `function_tool`, with its gate, its bounds and its switch."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from inspect import iscoroutinefunction, signature
from typing import Any

from agents import Agent, FunctionTool, RunContextWrapper, function_tool
from agents.mcp import MCPServerStreamableHttp
from agents.tool_context import ToolContext
from pydantic import Field

from fwbench.worker import Adapter, Pending, Tool

Options = dict[str, Any]
Body = Callable[[dict[str, Any], str], Any]
"""What a tool does, given its arguments and the call's id. It may be `async`."""


class Tools(Adapter):
    def equipment(self, agent: str, tools: Sequence[Tool]) -> Options:
        """The arguments that give the `Agent` of that name these tools."""
        return {
            "tools": [self.guarded[each.name] if self.is_main(each) else self.tool(each) for each in tools]
        }

    def is_main(self, tool: Tool) -> bool:
        """Whether it is the main agent's own, and not a sub-agent's declaration of the same tool."""
        return tool is self.app.tool(tool.name)

    @cached_property
    def guarded(self) -> dict[str, FunctionTool]:
        return {each.name: self.tool(each) for each in self.app.tools}

    def tool(self, tool: Tool, **options: Any) -> FunctionTool:
        if tool.switchable:
            options["is_enabled"] = self.switch(tool)
        if tool.errors_end_run:
            options["failure_error_function"] = None
        options = self.guardrails([tool]) | options
        return function_tool(self.function(tool), needs_approval=self.gate(tool), **options)

    def gate(self, tool: Tool) -> bool | Callable[..., Any]:
        async def requires_review(_context: RunContextWrapper, params: dict[str, Any], _call_id: str) -> Any:
            return self.rig.needs_approval(tool.name, params)

        return requires_review if tool.approval_above else tool.approval

    def switch(self, tool: Tool) -> Callable[[RunContextWrapper, Agent], bool]:
        return lambda _context, agent: self.offers(agent.name, tool)

    def offers(self, agent: str, tool: Tool) -> bool:
        return not tool.switchable or self.rig.is_enabled(tool.name)

    def mcp_server(self, **options: Any) -> MCPServerStreamableHttp:
        """Only the feature `mcp` calls it. Others add their settings here."""
        return MCPServerStreamableHttp(**options)

    def guardrails(self, tools: Sequence[Tool]) -> dict[str, list[Any]]:
        """`tool_input_guardrails` and `tool_output_guardrails`, of one function tool or of an MCP server."""
        return {}

    def function(self, tool: Tool) -> Callable[..., Any]:
        body = self.body(tool)

        def blocking(context: ToolContext, /, **args: Any) -> Any:
            return body(args, context.tool_call_id)

        async def awaiting(context: ToolContext, /, **args: Any) -> Any:
            return await body(args, context.tool_call_id)

        function = tool.function(
            awaiting if iscoroutinefunction(body) else blocking, {"_context": ToolContext, **tool.args}
        )
        # A constraint is written `amount: float = Field(le=1000)`: early releases ignore one inside `Annotated`.
        fields = {
            name: Field(tool.defaults.get(name, ...), **constraints)
            for name in tool.args
            if (constraints := self.constraints(tool, name))
        }
        plain = signature(function)
        context, *rest = plain.parameters.values()
        rest = [
            each.replace(kind=each.KEYWORD_ONLY, default=fields.get(each.name, each.default)) for each in rest
        ]
        function.__signature__ = plain.replace(parameters=[context, *rest])  # type: ignore[attr-defined]
        return function

    def constraints(self, tool: Tool, arg: str) -> Options:
        return {"le": tool.at_most[arg]} if arg in tool.at_most else {}

    def body(self, tool: Tool) -> Body:
        def body(args: dict[str, Any], key: str) -> str:
            return self.rig.call(tool.name, args, key)

        return body


def arguments(context: ToolContext) -> Mapping[str, Any]:
    """A tool guardrail gets them as the model's own text."""
    return Pending.from_text(context.tool_call_id, context.tool_name, context.tool_arguments).args
