"""Every kind of hook, only watching."""

from typing import Any

from agent_framework import (
    Agent,
    AgentContext,
    ChatContext,
    ContextProvider,
    FunctionInvocationContext,
    InMemoryHistoryProvider,
    agent_middleware,
    chat_middleware,
    function_middleware,
)

from fwbench.adapters.agent_framework.hooks import Next
from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker.features import Occasion


@agent_middleware
async def _watch_run(context: AgentContext, call_next: Next) -> None:
    await call_next()


@function_middleware
async def _watch_tool(context: FunctionInvocationContext, call_next: Next) -> None:
    await call_next()


class _Watcher(ContextProvider):
    async def before_run(self, **_: Any) -> None:
        pass

    after_run = before_run


class Observers(Reference):
    mechanism = (
        "The reference, with agent, chat and function middleware and a context provider that only watch."
    )
    docs = (
        *Reference.docs,
        "agent_framework.AgentMiddleware",
        "agent_framework.ChatMiddleware",
        "agent_framework.ContextProvider",
    )
    proof = Occasion.MODEL

    def middleware(self) -> list[Any]:
        @chat_middleware
        async def watch_model(context: ChatContext, call_next: Next) -> None:
            self.rig.in_force("observers")
            await call_next()

        return [_watch_run, watch_model, _watch_tool, *super().middleware()]

    def agent(self, **how: Any) -> Agent:
        """Older releases add no history provider of their own once an agent has any context provider."""
        history = [] if "responses-chained" in self.features else [InMemoryHistoryProvider()]
        return super().agent(context_providers=[*history, _Watcher("watcher")], **how)


ADAPTER = Observers
