"""The app's tools as LangChain tools, and what runs just before them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, InjectedToolCallId, tool
from langgraph.prebuilt import ToolNode

from fwbench.adapters._typing import bounded
from fwbench.adapters.langgraph import compat
from fwbench.worker import Adapter, Tool

Arguments = Mapping[str, Any]
Hook = Callable[[Tool, Arguments], Arguments | str]
"""Gives the arguments to go on with, or a text that the model gets in place of the call."""


@dataclass
class Wrapper:
    """One agent's hooks as `wrap_tool_call`, which `ToolNode` and middleware both take."""

    specs: Sequence[Tool]
    hooks: Sequence[Hook]

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        request = self._hooked(request)
        return request if isinstance(request, ToolMessage) else handler(request)

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        request = self._hooked(request)
        return request if isinstance(request, ToolMessage) else await handler(request)

    def _hooked(self, request: Any) -> Any:
        call = request.tool_call
        spec = next((each for each in self.specs if each.name == call["name"]), None)
        if spec is None:
            return request
        args = call["args"]
        for hook in self.hooks:
            if isinstance(args := hook(spec, args), str):
                return ToolMessage(args, tool_call_id=call["id"], status="error")
        return request.override(tool_call={**call, "args": args})


class Tools(Adapter):
    can_hook = compat.CAN_WRAP_TOOLS

    def enter_tool(self, spec: Tool, args: Arguments) -> Arguments | str:
        """The first line of each tool, which answers as a `Hook` does."""
        return args

    def body(self, spec: Tool) -> Callable[..., Any]:
        def body(tool_call_id: str, **args: Any) -> str:
            entered = self.enter_tool(spec, args)
            return entered if isinstance(entered, str) else self.rig.call(spec.name, entered, tool_call_id)

        return body

    def make_tool(self, spec: Tool, parameters: Mapping[str, Any]) -> BaseTool:
        injected = {"tool_call_id": Annotated[str, InjectedToolCallId]}
        return tool(spec.function(self.body(spec), {**parameters, **injected}))

    def tools(self, specs: Sequence[Tool]) -> list[BaseTool]:
        return [self.make_tool(each, bounded(each)) for each in specs]

    def offered(self, tools: Sequence[BaseTool]) -> list[BaseTool]:
        """The tools that the next request shows to the model."""
        off = [each.name for each in self.app.tools if each.switchable and not self.rig.is_enabled(each.name)]
        return [each for each in tools if each.name not in off]

    def hooks(self, specs: Sequence[Tool]) -> list[Hook]:
        def rewrite(spec: Tool, args: Arguments) -> Arguments:
            return self.rig.rewrite(spec.name, args) if spec.hooked else args

        return [rewrite] if any(each.hooked for each in specs) else []

    def tool_node(self, specs: Sequence[Tool], tools: Sequence[BaseTool]) -> ToolNode:
        options: dict[str, Any] = {}
        if any(each.errors_end_run for each in specs):
            options["handle_tool_errors"] = False
        if self.can_hook and (hooks := self.hooks(specs)):
            wrapper = Wrapper(specs, hooks)
            options |= {"wrap_tool_call": wrapper.wrap_tool_call, "awrap_tool_call": wrapper.awrap_tool_call}
        return ToolNode(tools, **options)
