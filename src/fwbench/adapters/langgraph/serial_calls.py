"""One call in each answer of the model."""

from typing import Any

from fwbench.adapters.langgraph.reference import Reference


class SerialCalls(Reference):
    mechanism = "As `reference`, with `bind_tools(parallel_tool_calls=False)`."
    docs = (*Reference.docs, "langchain_openai.ChatOpenAI.bind_tools")

    def bind_options(self) -> dict[str, Any]:
        return {**super().bind_options(), "parallel_tool_calls": False}

    def middleware(self) -> list[Any]:
        from langchain.agents.middleware import AgentMiddleware

        settings = self.bind_options()

        class Settings(AgentMiddleware):
            """`create_agent` binds the tools itself, with the request's `model_settings`."""

            def wrap_model_call(self, request: Any, handler: Any) -> Any:
                return handler(request.override(model_settings=settings))

            async def awrap_model_call(self, request: Any, handler: Any) -> Any:
                return await handler(request.override(model_settings=settings))

        return [*super().middleware(), Settings()]


ADAPTER = SerialCalls
