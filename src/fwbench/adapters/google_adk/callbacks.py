"""The app's own functions, in the callbacks that ADK documents for them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.models import LlmRequest, LlmResponse
from google.adk.tools import BaseTool, ToolContext
from google.genai import types

from fwbench.worker import App, Rig, Tool


def with_callback(callbacks: Mapping[str, Any], name: str, callback: Callable[..., Any]) -> dict[str, Any]:
    """ADK calls a list of callbacks in order, until one returns a value."""
    return {**callbacks, name: [callback, *callbacks.get(name, ())]}


def predicate(rig: Rig, tool: Tool) -> Callable[..., Any]:
    """For `require_confirmation`. As in ADK's example, it takes the arguments and the tool's context."""

    async def needs_confirmation(tool_context: ToolContext, **args: Any) -> Any:
        return rig.needs_approval(tool.name, args)

    return needs_confirmation


def argument_hook(rig: Rig, app: App) -> Callable[..., None]:
    """A `before_tool_callback` changes the arguments in place."""

    def rewrite(tool: BaseTool, args: dict[str, Any], tool_context: ToolContext) -> None:
        if (declared := app.tool(tool.name)) and declared.hooked:
            args.update(rig.rewrite(tool.name, args))

    return rewrite


def guardrail(rig: Rig) -> Callable[..., Any]:
    """A `before_model_callback` that returns a response stands in for the model."""

    async def check(callback_context: CallbackContext, llm_request: LlmRequest) -> LlmResponse | None:
        refused = await refusal(rig, llm_request.contents)
        return LlmResponse(content=refused) if refused else None

    return check


async def refusal(rig: Rig, contents: Sequence[types.Content]) -> types.Content | None:
    """The app's answer, if the user's latest text trips its check."""
    texts = [part.text for each in contents if each.role == "user" for part in each.parts or () if part.text]
    if texts and await rig.atrips(texts[-1]):
        return types.Content(role="model", parts=[types.Part(text="I cannot process this request.")])
    return None
