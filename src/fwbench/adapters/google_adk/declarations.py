"""Tools that need more than a plain function: objects as arguments, and a switch."""

from types import UnionType
from typing import Any, NotRequired, Union, get_args, get_origin

from google.adk.agents.readonly_context import ReadonlyContext
from google.adk.tools import BaseTool, ToolContext
from google.adk.tools.base_toolset import BaseToolset
from pydantic import BaseModel, SerializerFunctionWrapHandler, create_model, model_serializer
from typing_extensions import is_typeddict

from fwbench.adapters.google_adk import compat
from fwbench.worker import Rig, Tool


class Switchable(BaseToolset):
    """ADK's way to offer a tool only some of the time."""

    def __init__(self, rig: Rig, tool: BaseTool) -> None:
        super().__init__(**compat.uncached(BaseToolset))
        self._rig, self._tool = rig, tool

    async def get_tools(self, readonly_context: ReadonlyContext | None = None) -> list[BaseTool]:
        return [self._tool] if self._rig.is_enabled(self._tool.name) else []


def parameters(tool: Tool) -> dict[str, Any]:
    """An object is a pydantic model, which `FunctionTool` builds from the JSON. Early releases refuse a `TypedDict`."""
    return {**{name: _with_models(kind) for name, kind in tool.args.items()}, "tool_context": ToolContext}


class _Object(BaseModel):
    @model_serializer(mode="wrap")
    def _as_given(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """The tool passes on no field that the call left out."""
        return {name: value for name, value in dump(self).items() if name in self.model_fields_set}


def _with_models(kind: Any) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (list, Union, UnionType):
        container: Any = list if origin is list else Union
        return container[tuple(map(_with_models, inner))]
    if not is_typeddict(kind):
        return kind
    fields: dict[str, Any] = {
        name: (_with_models(get_args(each)[0]), None)
        if get_origin(each) is NotRequired
        else _with_models(each)
        for name, each in kind.__annotations__.items()
    }
    return create_model(kind.__name__, __base__=_Object, **fields)
