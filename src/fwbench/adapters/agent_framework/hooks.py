"""The app's own functions, each in the slot that the framework documents for it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import agent_framework
from agent_framework import (
    AgentContext,
    AgentResponse,
    Content,
    FunctionInvocationContext,
    Message,
    MiddlewareTermination,
    agent_middleware,
    function_middleware,
)

from fwbench.worker import Rig, Stopped, Tool

Next = Callable[[], Awaitable[None]]
Rule = Callable[[Content], Any]


@function_middleware
async def expose_call_id(context: FunctionInvocationContext, call_next: Next) -> None:
    """The framework puts the call's id in the context only when there is some function middleware."""
    await call_next()


def guardrail(rig: Rig) -> Any:
    @agent_middleware
    async def check(context: AgentContext, call_next: Next) -> None:
        text = context.messages[-1].text if context.messages else ""
        if text and await rig.atrips(text):
            context.result = AgentResponse(messages=[Message("assistant", ["I cannot help with that."])])
            raise MiddlewareTermination(result=context.result)
        await call_next()

    return check


def rewriter(rig: Rig, names: Sequence[str]) -> Any:
    @function_middleware
    async def rewrite(context: FunctionInvocationContext, call_next: Next) -> None:
        if context.function.name in names:
            context.arguments = rig.rewrite(context.function.name, context.arguments)
        await call_next()

    return rewrite


def switch(rig: Rig, names: Sequence[str]) -> Any:
    @function_middleware
    async def withdraw(context: FunctionInvocationContext, call_next: Next) -> None:
        context.remove_tools([name for name in names if not rig.is_enabled(name)])
        await call_next()

    return withdraw


def fail_on_error(names: Sequence[str]) -> Any:
    class ToolFailed(agent_framework.MiddlewareFailure, Stopped):
        pass

    @function_middleware
    async def fail(context: FunctionInvocationContext, call_next: Next) -> None:
        """Any other exception would become the tool's result, and the run would go on."""
        try:
            await call_next()
        except Exception as error:
            if context.function.name in names:
                raise ToolFailed(f"`{context.function.name}` failed") from error
            raise

    return fail


def predicate_rule(rig: Rig, tools: Sequence[Tool]) -> Rule:
    """A rule says whether a call may go unasked, so it negates the predicate. A faulty result stays as it is."""
    names = [each.name for each in tools if each.approval_above]

    def rule(call: Content) -> Any:
        if call.name not in names:
            return False
        result = rig.needs_approval(call.name, call.parse_arguments() or {})
        return not result if isinstance(result, bool) else result

    return rule


def asking_rule(rig: Rig) -> Rule:
    """`as_tool()` cannot pause, so a sub-agent's requests are decided by a rule."""
    return lambda call: rig.approve(call.name, call.parse_arguments() or {}) is True
