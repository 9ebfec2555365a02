"""The app's own functions, each in the slot that the framework documents for it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

import agent_framework
from agent_framework import (
    AgentContext,
    AgentResponse,
    AgentResponseUpdate,
    Content,
    FunctionInvocationContext,
    Message,
    MiddlewareTermination,
    ResponseStream,
    agent_middleware,
    function_middleware,
)

from fwbench.worker import Rig, Stopped, Tool

Next = Callable[[], Awaitable[None]]
Rule = Callable[[Content], Any]
_REFUSAL = "I cannot help with that."


@function_middleware
async def expose_call_id(context: FunctionInvocationContext, call_next: Next) -> None:
    """The framework puts the call's id in the context only when there is some function middleware."""
    await call_next()


def guardrail(rig: Rig) -> Any:
    async def refusal() -> AsyncIterator[AgentResponseUpdate]:
        yield AgentResponseUpdate(role="assistant", contents=[Content.from_text(_REFUSAL)])

    @agent_middleware
    async def check(context: AgentContext, call_next: Next) -> None:
        text = context.messages[-1].text if context.messages else ""
        if not (text and await rig.atrips(text)):
            await call_next()
        elif context.stream:
            context.result = ResponseStream(refusal(), finalizer=AgentResponse.from_updates)
        else:
            context.result = AgentResponse(messages=[Message("assistant", [_REFUSAL])])
            raise MiddlewareTermination(result=context.result)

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
