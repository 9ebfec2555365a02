"""A cap on tool calls the way that the cookbook of hooks writes it."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from strands.hooks import BeforeToolCallEvent, HookProvider, HookRegistry

from fwbench.adapters._reasons import without
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Rig


class Counting(HookProvider):
    def __init__(self, rig: Rig, cap: int | None) -> None:
        self.rig, self.cap, self.calls = rig, cap, count(1)

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self.check)

    def check(self, event: BeforeToolCallEvent) -> None:
        self.rig.in_force("count-calls")
        if self.cap is not None and next(self.calls) > self.cap:
            event.cancel_tool = "This request has used up its tool calls."


class CountCalls(Reference):
    mechanism = (
        "As `reference`, and a `BeforeToolCallEvent` hook cancels the main agent's calls over the cap."
    )
    docs = (*Reference.docs, "strands.hooks.BeforeToolCallEvent")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return without(super().lacks(), Mechanism.TOOL_CALL_LIMIT)

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            **super().app_code(),
            Mechanism.TOOL_CALL_LIMIT: "its hook counts the calls and cancels those over the cap",
        }

    def main_options(self) -> dict[str, Any]:
        options = super().main_options()
        return {
            **options,
            "hooks": [Counting(self.rig, self.app.limits.tool_calls), *options.get("hooks", ())],
        }


ADAPTER = CountCalls
