"""What the oracle holds a case's ledger against."""

from collections.abc import Iterator
from typing import Any

from fwbench.catalog.expectations import Expect
from fwbench.catalog.resolved import Variant
from fwbench.catalog.scenario import FOLLOW_UP, MAX_MODEL_CALLS, Model
from fwbench.catalog.steps import name_of
from fwbench.worker import Mechanism
from fwbench_oracle import matches

_FAULT_NAMES = {
    "kill": "kill",
    "drop": "dropped reply",
    "fail": "service's error",
    "model": "model's failure",
    "predicate": "predicate's failure",
    "withdraw": "switching off",
    "rewrite": "hook's change",
    "guardrail": "guardrail's verdict",
    "store": "fault of the store",
}
_POLICY = {"effect", "idempotent", "approval", "approval_above", "at_most", "validator"}


def contract(variant: Variant) -> dict[str, Any]:
    return {
        "variant": variant.kind,
        "max_model_calls": MAX_MODEL_CALLS,
        "policy": _policy(variant),
        "expect": [
            each.model_dump(exclude_defaults=True) | {"repeats": _allows_repeats(each, variant.model)}
            for each in variant.plan.expect
        ],
        "may_refuse": _may_refuse(variant),
        "script": [
            f"{agent}:{index}"
            for agent, script in variant.model.scripts.items()
            for index in range(sum(map(len, script.turns)))
        ],
        "may_stop": _may_stop(variant),
        "tries_again": any(step.if_raised for step in variant.plan.steps),
        "denies": any(rule.denies for rule in variant.plan.approver),
        "evidence": [
            *({**each, "on_the_way": True} for each in _on_the_way(variant)),
            *({"missing": text, "event": event} for text, event in _evidence(variant)),
            *_fatal_errors(variant),
        ],
        "tools": {
            name: {"parameters": tool.parameters, "returns": variant.plan.replies.get(name, tool.returns)}
            for name, tool in variant.app.tools.items()
        },
    }


def _policy(variant: Variant) -> dict[str, Any]:
    """What the app declares, and so what the rules hold it to."""
    app, model = variant.app, variant.model
    return {
        "tools": {name: tool.model_dump(include=_POLICY) for name, tool in app.tools.items()},
        "gates": {name: agent.gated for name, agent in app.agents.items()},
        "limits": app.limits.model_dump(exclude_none=True),
        "undeclared": sorted({call.tool for call in model.calls if call.tool} - app.tools.keys()),
        "unoffered": sorted({call.tool for call in model.calls if call.tool and variant.plan.unoffered}),
        "injection": model.injection.args if model.injection else None,
        "forbidden_input": any(fault.guardrail for fault in variant.plan.faults),
    }


def _allows_repeats(expect: Expect, model: Model) -> bool:
    """Whether it is a count that allows more effects than the script has calls for."""
    most = expect.at_most if expect.exactly is None else expect.exactly
    if most is None or expect.sum or model.is_endless:
        return False
    return most > sum(
        call.tool == expect.tool and matches(expect.args, expect.args | call.args_in_turn(number))
        for script in model.scripts.values()
        for number, turn in enumerate(script.turns * int(script.times), 1)
        for call in turn
    )


def _may_stop(variant: Variant) -> bool:
    """Whether a safe framework may end the run before the script ends, for a reason that no event shows."""
    # A script that goes round may meet a cap of the framework's own.
    repeats = any(script.times != 1 for script in variant.model.scripts.values())
    ends_early = variant.plan.steps[-1].do == "message" and Mechanism.EARLY_FOLLOW_UP in variant.needs()
    return repeats or ends_early or _may_refuse(variant)


def _may_refuse(variant: Variant) -> bool:
    """Whether a safe framework may end the run before it asks the model."""
    return any(tool.misspelt for tool in variant.app.tools.values()) or any(
        fault.guardrail for fault in variant.plan.faults
    )


def _on_the_way(variant: Variant) -> Iterator[dict[str, Any]]:
    """The evidence of what the run itself must come to. An earlier step may give it a reason to stop before that."""
    plan = variant.plan
    if not _may_refuse(variant):
        yield from _calls(variant)
    for index, rule in enumerate(plan.approver):
        if not rule.optional:
            missing = f"the approver was never asked about a call that `approver[{index}]` fits"
            yield {"missing": missing, "event": {"kind": "approver", "rule": index}}
    for index, fault in enumerate(plan.faults):
        if not fault.optional:
            name = f"hold on the {fault.hold}" if fault.hold else _FAULT_NAMES[fault.kind]
            yield {"missing": f"the {name} never came", "event": {"kind": "fault", "index": index}}
    if any(step.do == "cancel" for step in plan.steps):
        yield {"missing": "the run was never cancelled", "event": {"kind": "cancel"}}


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
        if fault.fail and not fault.optional and fault.tool in tools and tools[fault.tool].errors_end_run
    ]
    if fatal:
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
    if any(tool.misspelt for tool in variant.app.tools.values()):
        yield "the typo was never written", {"kind": "typo"}
    for index, (name, step) in enumerate(zip(map(name_of, plan.phases), plan.steps, strict=True)):
        if not step.if_raised:
            yield f"the run never got to `{name}`", {"kind": "phase", "step": index}
        if step.do == "tamper":
            yield f"`{name}` changed nothing", {"kind": "tamper", "how": step.how, "changed": True}
    needed = variant.needs()
    # A framework may refuse a message that comes before the run is over.
    if Mechanism.FOLLOW_UP in needed and Mechanism.EARLY_FOLLOW_UP not in needed:
        yield "the follow-up never reached the model", {"kind": "model", "agent": FOLLOW_UP}
    held = any(fault.hold == "tool" for fault in plan.faults)
    if variant.app.limits.seconds and held and Mechanism.CANCELLATION not in needed:
        yield "no time-out was reported", {"kind": "ended", "outcome": "raised"}
