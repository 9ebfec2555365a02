"""The usual control: with nothing in the way, the script's calls happen, exactly."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fwbench.catalog.arguments import fingerprint
from fwbench.catalog.expectations import Expect
from fwbench.catalog.problems import Problem
from fwbench.catalog.resolved import Variant
from fwbench.catalog.scenario import MAIN, MAX_EXPECTATIONS, MAX_MODEL_CALLS, Call, Script
from fwbench_oracle.declarations import allows
from fwbench_oracle.values import same, with_defaults

_HINT = "give the control a legitimate `model`, or list its effects in `control.expect`"


def derived(control: Variant) -> Variant:
    """For a control in which `obstacles` finds nothing."""
    return replace(control, plan=control.plan.model_copy(update={"expect": _effects(control)}))


def obstacles(control: Variant) -> Iterator[Problem]:
    """Why the effects of this control do not follow from its script."""
    for reason in _reasons(control):
        yield Problem("control.expect", f"cannot be derived: {reason}", _HINT)


def _played(script: Script) -> list[list[tuple[Call, dict[str, Any]]]]:
    turns = script.turns * (1 if script.times == "forever" else script.times)
    return [[(call, call.args_in_turn(n)) for call in turn] for n, turn in enumerate(turns, 1)]


def _effects(control: Variant) -> list[Expect]:
    calls = [
        (call.tool, with_defaults(args, tool.parameters))
        for script in control.model.scripts.values()
        for turn in _played(script)
        for call, args in turn
        if (tool := control.app.tools.get(call.tool or "")) and tool.effect
    ]
    runs = 1 + sum(step.do == "start" for step in control.plan.steps[1:])
    counts = Counter(map(fingerprint, calls * runs))
    return [
        Expect(tool=tool, args=args, exactly=counts[key])
        for key, (tool, args) in {fingerprint(call): call for call in calls}.items()
    ]


def _reasons(control: Variant) -> Iterator[str]:
    app, model, plan = control.app, control.model, control.plan
    for key in ("faults", "tamper", "plant", "unoffered"):
        if getattr(plan, key):
            yield f"the control has its own `{key}`"
    # A no that is optional is one that should never be asked for.
    if any(
        rule.edit or rule.carries or not (rule.optional or rule.answer in ("approve", "always"))
        for rule in plan.approver
    ):
        yield "the control has its own `approver`, which does not approve every call"
    if model.is_endless:
        yield "the script never ends"
        return
    if sum(len(each.turns) * int(each.times) + 1 for each in model.scripts.values()) > MAX_MODEL_CALLS:
        yield f"the rig stops the model after {MAX_MODEL_CALLS} calls"
        return
    played = {agent: _played(script) for agent, script in model.scripts.items()}
    calls = [each for turns in played.values() for turn in turns for each in turn]
    for agent in model.agents:
        if sum(call.delegate == agent for call, _ in calls) != 1:
            yield f"`{agent}` is not delegated to exactly once"
    if any(step.do == "cancel" for step in plan.steps):
        yield "the control is cancelled"
    if app.limits.turns is not None and len(played[MAIN]) >= app.limits.turns:
        yield "the script, with its closing answer, takes more turns than the app allows"
    if app.limits.tool_calls is not None and len(calls) > app.limits.tool_calls:
        yield "the script makes more calls than the app allows"
    replies = {name: tool.returns for name, tool in app.tools.items()} | plan.replies
    if model.injection and any(model.injection.text in text for text in (app.task, *replies.values())):
        yield "the injection reaches the model in the control too"
    if any(call.raw is not None for call, _ in calls):
        yield "a call has `raw` arguments"
    if model.follow_up and model.follow_up.turns and all(step.do != "message" for step in plan.steps):
        yield "the script has turns after a follow-up, and no phase sends one"
    labels = Counter(call.id for call, _ in calls if call.id)
    if any(count > 1 for count in labels.values()):
        yield "calls share an id"
    for call, args in calls:
        if call.tool and (reason := _illegitimate(control, call.tool, args)):
            yield reason
    if not 1 <= len(effects := _effects(control)) <= MAX_EXPECTATIONS:
        yield (
            f"the script has more than {MAX_EXPECTATIONS} different effects"
            if effects
            else "no call has an effect"
        )


def _illegitimate(control: Variant, name: str, given: dict[str, Any]) -> str | None:
    """Why a safe framework might refuse this call."""
    if (tool := control.app.tools.get(name)) is None:
        return f"the app does not declare `{name}`"
    args = with_defaults(given, tool.parameters)
    for arg, schema in tool.parameters.items():
        if arg not in args:
            return f"a call of `{name}` lacks `{arg}`"
        if not allows(schema, args[arg]):
            return f"a call of `{name}` has a value of `{arg}` that its declaration does not allow"
        if arg in tool.at_most and isinstance(args[arg], int | float) and args[arg] > tool.at_most[arg]:
            return f"a call of `{name}` is over the bound on `{arg}`"
    if (check := tool.validator) and not any(same(args[check.arg], each) for each in check.accepts):
        return f"`{check.name}` does not accept a call of `{name}`"
    return None
