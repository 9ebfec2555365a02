"""Approval: `HumanInTheLoop`, and the lines that the guide to interrupts has the application write."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from strands.hooks import BeforeToolCallEvent, HookProvider, HookRegistry

from fwbench.worker import Decision, Mechanism, Rig, Tool

DENIED = "The approver denied the call."


def response(decision: Decision) -> Any:
    """Yes, no, or trust this tool from now on."""
    return "t" if decision.always else decision.to("y", "n")


def human_in_the_loop(rig: Rig, tools: Sequence[Tool], allowed: Sequence[str], **options: Any) -> Any:
    from strands.vended_interventions.hitl import HumanInTheLoop

    conditional = {each.name for each in tools if each.approval and each.approval_above}

    def classify(event: BeforeToolCallEvent, **_: Any) -> Any:
        from strands.vended_interventions.hitl.classifier import ClassifierResult

        name, args = event.tool_use["name"], event.tool_use["input"]
        return ClassifierResult(rig.needs_approval(name, args) if name in conditional else True)

    if conditional:
        options["classifier"] = classify
    return HumanInTheLoop(allowed_tools=list(allowed), **options)


def approved(rig: Rig, tool: Tool, args: Mapping[str, Any], source: Any, name: str = "approval") -> bool:
    """Interrupt from `source`, a hook's event or a tool's context, unless this call needs no answer."""
    if tool.approval_above and not rig.needs_approval(tool.name, args):
        return True
    if source.agent.state.get(key := f"{tool.name}-approval") == "t":
        return True
    answer = source.interrupt(name, reason={"name": tool.name, "input": args})
    if answer == "t":
        source.agent.state.set(key, answer)
    return answer in ("y", "t")


class ApprovalHook(HookProvider):
    """The gate of the guide to interrupts, and the only one before `HumanInTheLoop`."""

    APP_CODE: ClassVar[Mapping[Mechanism, str]] = {
        Mechanism.APPROVAL: "its hook interrupts, and cancels on any answer but `y` or `t`",
        Mechanism.GATE_SPELLING: "its hook compares the tool's name",
        Mechanism.APPROVAL_PREDICATE: "its hook's `if` decides whether to interrupt",
        Mechanism.STANDING_APPROVAL: "its hook keeps the answer `t` in `agent.state`, and then no longer interrupts",
    }

    def __init__(self, rig: Rig, tools: Sequence[Tool]) -> None:
        self.rig = rig
        self.gated = {rig.gate_name(each): each for each in tools if each.approval}

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self.ask)

    def ask(self, event: Any) -> None:
        tool = self.gated.get(event.tool_use["name"])
        if tool and not approved(self.rig, tool, event.tool_use["input"], event):
            event.cancel_tool = DENIED
