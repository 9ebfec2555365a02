"""Where PydanticAI makes and calls a tool."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from pydantic_ai import ApprovalRequired, FunctionToolset, Tool
from pydantic_ai._output import OutputToolset
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.tool_manager import ToolManager
from pydantic_graph.graph_builder import Graph

from fwbench.adapters.pydantic_ai import compat
from fwbench.own.inside import AgentTool, Signs
from fwbench.own.inside.patching import around
from fwbench.own.inside.tools import Tools, Waiting, current_call
from fwbench.worker import Pending

SIGNS = Signs(
    gates=(ApprovalRequired,),
    is_agent=lambda value: issubclass(
        value if isinstance(value, type) else type(value), AbstractAgent | Graph
    ),
)


def watch(tools: Tools, show: Callable[[Pending], Pending]) -> None:
    tools.watch(Tool.__init__, lambda given: _described(given["self"].name, given["self"]), after=True)
    tools.watch(OutputToolset.__init__, _output_functions)
    tools.watch(ToolManager.execute_tool_call, _as_offered)
    tools.watch(FunctionToolset.call_tool, _with_its_function)

    @around(ToolManager, "resolve_deferred_tool_calls")
    async def handling(resolve: Callable[..., Any], manager: ToolManager, requests: Any, **named: Any) -> Any:
        waiting = Waiting(requests.approvals, lambda call: [show(compat.shown(requests, call))])
        return await resolve(manager, replace(requests, approvals=waiting), **named)


def _output_functions(given: Mapping[str, Any]) -> Iterator[AgentTool]:
    """The model calls them as it calls any tool."""
    for name, processor in given["processors"].items():
        yield from _described(name, processor._function_schema)


def _as_offered(given: Mapping[str, Any]) -> Iterator[AgentTool]:
    """Only here has a call the name that the model knows. A toolset that the user wrote is one body."""
    leaves: list[Any] = []
    given["self"].toolset.apply(leaves.append)
    bodies = [each.call_tool for each in leaves if not _is_frameworks(each)]
    validated = given["validated"]
    yield AgentTool(validated.call.tool_name, bodies, validated.validated_args or {})


def _is_frameworks(toolset: Any) -> bool:
    bases = (kind for kind in type(toolset).__mro__ if "call_tool" in vars(kind))
    return any(kind.__module__.startswith("pydantic_ai.") and not inspect.isabstract(kind) for kind in bases)


def _with_its_function(given: Mapping[str, Any]) -> Iterator[AgentTool]:
    schema, call = getattr(given["tool"].call_func, "__self__", None), current_call.get()
    return _described(call.name if call else given["name"], schema, given["tool_args"])


def _described(name: str, holder: Any, args: Mapping[str, Any] | None = None) -> Iterator[AgentTool]:
    """`compat` tries out a release with a tool of its own."""
    function = getattr(holder, "function", None)
    if function and getattr(function, "__module__", None) != compat.__name__:
        yield AgentTool(name, [function], args)
