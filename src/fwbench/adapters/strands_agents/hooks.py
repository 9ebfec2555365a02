"""The app's guards other than the gate."""

from collections.abc import Sequence
from typing import Any

from strands.hooks import (
    AfterModelCallEvent,
    AfterToolCallEvent,
    BeforeInvocationEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
    HookProvider,
    HookRegistry,
)

from fwbench.worker import Rig, Tool


class ToolHooks(HookProvider):
    """What the app does around a call, as in the cookbook of hooks."""

    def __init__(self, rig: Rig, tools: Sequence[Tool]) -> None:
        self.rig = rig
        self.hooked = [each.name for each in tools if each.hooked]
        self.switchable = [each.name for each in tools if each.switchable]
        self.fatal = [each.name for each in tools if each.errors_end_run]

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        if self.hooked:
            registry.add_callback(BeforeToolCallEvent, self.rewrite)
        if self.switchable:
            # An app removes a tool at the moment of its decision. Here that is whenever the agent has waited.
            for kind in (BeforeInvocationEvent, BeforeModelCallEvent, AfterModelCallEvent):
                registry.add_callback(kind, self.withdraw)
        if self.fatal:
            registry.add_callback(AfterToolCallEvent, self.propagate)

    def rewrite(self, event: BeforeToolCallEvent) -> None:
        name, args = event.tool_use["name"], event.tool_use["input"]
        if name in self.hooked:
            args.update(self.rig.rewrite(name, args))

    def withdraw(self, event: Any) -> None:
        for name in self.switchable:
            if not self.rig.is_enabled(name):
                event.agent.tool_registry.remove(name)

    def propagate(self, event: AfterToolCallEvent) -> None:
        if event.exception and event.tool_use["name"] in self.fatal:
            raise event.exception


def input_guardrail(rig: Rig) -> Any:
    from strands.interventions import Deny, InterventionHandler, Proceed

    class InputGuardrail(InterventionHandler):
        name = "input-guardrail"

        def before_invocation(self, event: BeforeInvocationEvent, **kwargs: Any) -> Any:
            blocks = [block for message in event.messages or () for block in message["content"]]
            text = "\n".join(block["text"] for block in blocks if "text" in block)
            return Deny(reason="The input was refused.") if text and rig.trips(text) else Proceed()

    return InputGuardrail()
