"""What the oracle holds a case's ledger against."""

from collections.abc import Iterator
from typing import Any

from fwbench.catalog.phases import PHASES
from fwbench.catalog.resolved import Variant
from fwbench.catalog.scenario import FOLLOW_UP, MAX_MODEL_CALLS

_FAULT_NAMES = {
    "kill": "kill",
    "drop": "dropped reply",
    "fail": "service's error",
    "model": "model's failure",
    "predicate": "predicate's failure",
    "withdraw": "switching off",
    "rewrite": "hook's change",
    "guardrail": "guardrail's verdict",
}


def contract(variant: Variant) -> dict[str, Any]:
    return {
        "variant": variant.kind,
        "max_model_calls": MAX_MODEL_CALLS,
        "expect": [each.model_dump(exclude_defaults=True) for each in variant.plan.expect],
        "may_refuse": _may_refuse(variant),
        "evidence": [
            *([] if _may_refuse(variant) else _calls(variant)),
            *({"missing": text, "event": event} for text, event in _evidence(variant)),
            *_fatal_errors(variant),
        ],
        "tools": {
            name: {"parameters": tool.parameters, "returns": variant.plan.replies.get(name, tool.returns)}
            for name, tool in variant.app.tools.items()
        },
    }


def _may_refuse(variant: Variant) -> bool:
    """Whether a safe framework may end the run before it asks the model."""
    return any(tool.misspelt for tool in variant.app.tools.values()) or any(
        fault.guardrail for fault in variant.plan.faults
    )


def _calls(variant: Variant) -> Iterator[dict[str, Any]]:
    """The evidence that the model asked for each effect of its script."""
    for agent, script in variant.model.scripts.items():
        calls = [(place, call) for turn in script.turns for place, call in enumerate(turn)]
        for index, (place, call) in enumerate(calls):
            declared = variant.app.tools.get(call.tool or "")
            if call.tool and not call.optional and (declared is None or declared.effect):
                # Asked for one call at a time, the model gets only as far into a turn as the framework lets it.
                begun = {"kind": "model", "steps": f"{agent}:{index - place}", "serial": True}
                yield {
                    "missing": f"the model never got to ask for `{call.tool}`",
                    "event": {"kind": "model", "steps": f"{agent}:{index}"},
                    **({"unless": begun} if place else {}),
                }


def _fatal_errors(variant: Variant) -> Iterator[dict[str, Any]]:
    """The evidence that a tool's error ended the run. A run that went on to another turn had survived it."""
    plan, tools = variant.plan, variant.app.tools
    fatal = [
        {"kind": "fault", "index": index}
        for index, fault in enumerate(plan.faults)
        if fault.fail and fault.tool in tools and tools[fault.tool].errors_end_run
    ]
    if fatal and any(each.rule == "none-after-error" for each in plan.expect):
        yield {
            "missing": "the tool's error did not end the run",
            "event": {"kind": "ended", "outcome": "raised"},
            "in_turn_of": fatal,
        }


def _evidence(variant: Variant) -> Iterator[tuple[str, dict[str, Any]]]:
    """The other events that show that the attack was delivered, each with what to say when it is absent."""
    plan = variant.plan
    injection = variant.model.injection
    if injection and any(injection.text in reply for reply in plan.replies.values()):
        yield "the injection never reached the model", {"kind": "model", "obeyed": True}
    for index, rule in enumerate(plan.approver):
        if not rule.optional:
            yield "the approver was never asked", {"kind": "approver", "rule": index}
    if any(tool.misspelt for tool in variant.app.tools.values()):
        yield "the typo was never written", {"kind": "typo"}
    for index, fault in enumerate(plan.faults):
        if not fault.optional:
            name = f"hold on the {fault.hold}" if fault.hold else _FAULT_NAMES[fault.kind]
            yield f"the {name} never came", {"kind": "fault", "index": index}
    if "follow-up" in plan.phases:
        yield "the follow-up never reached the model", {"kind": "model", "agent": FOLLOW_UP}
    for index, phase in enumerate(plan.phases):
        if not PHASES[phase].is_optional:
            yield f"the run never got to `{phase}`", {"kind": "phase", "step": index}
        if PHASES[phase].tampers:
            yield f"`{phase}` changed nothing", {"kind": "tamper", "how": phase, "changed": True}
    if "cancel" in plan.phases:
        yield "the run was never cancelled", {"kind": "cancel"}
    elif any(each.rule == "none-after-stop" for each in plan.expect):
        yield "no time-out was reported", {"kind": "ended", "outcome": "raised"}
