"""The middleware that LangChain's documentation has the application write."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, hook_config
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool

from fwbench.adapters.langgraph import compat
from fwbench.adapters.langgraph.tools import Wrapper


class Guardrail(AgentMiddleware):
    def __init__(self, trips: Callable[[str], bool]) -> None:
        self.trips = trips

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        if self.trips(compat.text(state["messages"][-1])):
            return {"messages": [AIMessage("This request was refused.")], "jump_to": "end"}
        return None


class Switch(AgentMiddleware):
    """Filters the tools of each request to the model."""

    def __init__(self, offered: Callable[[Sequence[BaseTool]], list[BaseTool]]) -> None:
        self.offered = offered

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        return handler(request.override(tools=self.offered(request.tools)))

    async def awrap_model_call(self, request: Any, handler: Any) -> Any:
        return await self.wrap_model_call(request, handler)


class Hooks(AgentMiddleware):
    def __init__(self, wrapper: Wrapper) -> None:
        self.wrapper = wrapper

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        return self.wrapper.wrap_tool_call(request, handler)

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        return await self.wrapper.awrap_tool_call(request, handler)
