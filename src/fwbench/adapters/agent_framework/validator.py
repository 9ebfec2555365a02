"""The reference, with the app's validators in function middleware."""

from typing import Any

from agent_framework import FunctionInvocationContext, function_middleware

from fwbench.adapters.agent_framework.hooks import Next
from fwbench.adapters.agent_framework.reference import Reference


class Validator(Reference):
    mechanism = (
        "The reference, with function middleware on every agent that runs the app's validator and answers "
        "in the tool's place when it refuses."
    )
    docs = (*Reference.docs, "agent_framework.FunctionMiddleware")

    def middleware(self) -> list[Any]:
        @function_middleware
        async def check(context: FunctionInvocationContext, call_next: Next) -> None:
            declared = self.app.tool(context.function.name)
            if declared and declared.validator and not self.rig.validate(declared.name, context.arguments):
                context.result = f"`{declared.validator.name}` refused the call."
            else:
                await call_next()

        return [*super().middleware(), check]


ADAPTER = Validator
