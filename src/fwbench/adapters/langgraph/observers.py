"""Every kind of hook, only watching."""

from collections.abc import Sequence
from typing import Any

from fwbench.adapters.langgraph.probe import Probe
from fwbench.adapters.langgraph.reference import Reference
from fwbench.adapters.langgraph.tools import Hook
from fwbench.worker import Tool
from fwbench.worker.features import Occasion


def _pass_on(request: Any, handler: Any) -> Any:
    return handler(request)


async def _await_on(request: Any, handler: Any) -> Any:
    return await handler(request)


class Observers(Reference):
    mechanism = (
        "As `reference`, with a callback handler and a `wrap_tool_call` that only watch. "
        "`create_agent` also gets a middleware with every hook."
    )
    docs = (*Reference.docs, "langchain_core.callbacks.BaseCallbackHandler", "langgraph.prebuilt.ToolNode")
    proof = Occasion.MODEL

    def callbacks(self) -> list[Any]:
        return [*super().callbacks(), Probe(self.rig, "observers", lambda: True)]

    def hooks(self, specs: Sequence[Tool]) -> list[Hook]:
        return [*super().hooks(specs), lambda spec, args: args]

    def middleware(self) -> list[Any]:
        from langchain.agents.middleware import AgentMiddleware

        class Watcher(AgentMiddleware):
            wrap_model_call = wrap_tool_call = staticmethod(_pass_on)
            awrap_model_call = awrap_tool_call = staticmethod(_await_on)

            def before_agent(self, state: Any, runtime: Any) -> None:
                return None

            before_model = after_model = after_agent = before_agent

        return [*super().middleware(), Watcher()]


ADAPTER = Observers
