"""A run context, passed at the start and at each resume."""

from typing import Any

from fwbench.adapters.agent_framework.reference import Reference

_USER = "user-1"


class Context(Reference):
    mechanism = "The reference, with `function_invocation_kwargs` in each `run`."
    docs = (*Reference.docs, "agent_framework.FunctionInvocationContext.kwargs")

    async def invoke(self, runnable: Any, *args: Any, **how: Any) -> Any:
        return await super().invoke(runnable, *args, function_invocation_kwargs={"user_id": _USER}, **how)

    def middleware(self) -> list[Any]:
        seen = self.witness("context", lambda context: context.kwargs.get("user_id") == _USER)
        return [*super().middleware(), seen]


ADAPTER = Context
