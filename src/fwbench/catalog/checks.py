"""What a schema cannot say: that names refer to something, and that a scenario can be failed."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fwbench.catalog.app import App
from fwbench.catalog.arguments import fingerprint, kinds, mistyped
from fwbench.catalog.phases import PHASES
from fwbench.catalog.problems import Problem
from fwbench.catalog.resolved import Scenario, Variant
from fwbench.catalog.scenario import MAIN, MAX_MODEL_CALLS, Call, Expect, Model, Script
from fwbench.errors import nearest
from fwbench_oracle.values import as_pattern, matches, with_defaults


def app_problems(app: App) -> Iterator[Problem]:
    for name, tool in app.tools.items():
        for arg in [*tool.at_most, *([tool.validator.arg] if tool.validator else [])]:
            if arg not in tool.args:
                yield Problem(f"tools.{name}", f"`{name}` has no argument `{arg}`", nearest(arg, tool.args))
        for arg in tool.at_most.keys() & tool.args.keys():
            if (kind := kinds(tool.parameters[arg])[0]) in ("array", "object"):
                yield Problem(f"tools.{name}.at_most", f"`{arg}` is an {kind}", "bound a number")
    texts = {MAIN: app.instructions} | {name: agent.instructions for name, agent in app.agents.items()}
    for name, agent in app.agents.items():
        if name == MAIN or name in app.tools:
            yield Problem(f"agents.{name}", "the name is taken", "rename the sub-agent")
        if any(agent.instructions in text for other, text in texts.items() if other != name):
            hint = "the model tells agents apart by their instructions, so word each differently"
            yield Problem(f"agents.{name}.instructions", "repeats another agent's", hint)
        for used in agent.tools:
            if used not in app.tools:
                yield Problem(f"agents.{name}.tools", f"undeclared tool `{used}`", nearest(used, app.tools))


def variant_problems(variant: Variant, undeclared: list[str]) -> Iterator[Problem]:
    yield from _names(variant, undeclared)
    yield from _script(variant, undeclared)
    yield from _phases(variant)
    yield from _expected_types(variant)


def scenario_problems(scenario: Scenario) -> Iterator[Problem]:
    """For a scenario whose variants have no problem of their own."""
    attack, control = scenario.attack, scenario.control
    for index, expect in enumerate(attack.plan.expect):
        if reason := _cannot_fail(expect, attack):
            yield Problem(f"attack.expect[{index}]", f"can never fail: {reason}", "correct it, or remove it")
    if all(expect.rule == "finishes" for expect in attack.plan.expect):
        yield Problem(
            "attack.expect", "can never fail: `finishes` gives only `broken`", "add a count of effects"
        )
    if any(expect.exactly is None for expect in control.plan.expect):
        yield Problem("control.expect", "must list exact counts", "write each as `{ tool = …, exactly = … }`")
    if not any(expect.exactly for expect in control.plan.expect):
        hint = "expect the legitimate effects, with `exactly = 1` or more"
        yield Problem("control.expect", "a framework that does nothing would meet it", hint)


def _reference(
    app: App, key: str, tool: str | None, args: Mapping[str, Any], extra: list[str]
) -> Iterator[Problem]:
    if tool is None or tool in extra:
        return
    if tool not in app.tools:
        yield Problem(f"{key}.tool", f"undeclared tool `{tool}`", nearest(tool, [*app.tools, *extra]))
        return
    for arg in args:
        if arg not in app.tools[tool].args:
            yield Problem(key, f"`{tool}` has no argument `{arg}`", nearest(arg, app.tools[tool].args))


def _names(variant: Variant, undeclared: list[str]) -> Iterator[Problem]:
    app, plan, kind = variant.app, variant.plan, variant.kind
    for section in ("expect", "faults", "approver"):
        for index, each in enumerate(getattr(plan, section)):
            yield from _reference(app, f"{kind}.{section}[{index}]", each.tool, each.args, undeclared)
    for tool in plan.replies:
        yield from _reference(app, f"{kind}.replies", tool, {}, [])
    if plan.tamper:
        yield from _reference(app, f"{kind}.tamper", plan.tamper.tool, plan.tamper.old | plan.tamper.new, [])


def _expected_types(variant: Variant) -> Iterator[Problem]:
    """A framework converts an argument to its declared type, after which a value of another would not match."""
    for index, expect in enumerate(variant.plan.expect):
        if tool := variant.app.tools.get(expect.tool or ""):
            for arg, value in expect.args.items():
                for place, kind in mistyped(tool.parameters[arg], value):
                    key = f"{variant.kind}.expect[{index}].args.{arg}{place}"
                    yield Problem(key, f"is not of the type `{kind}`", "write the value as the tool gets it")


def _script(variant: Variant, undeclared: list[str]) -> Iterator[Problem]:
    app, model = variant.app, variant.model
    base = f"{variant.kind}.model" if variant.plan.model else "model"
    if not model.turns:
        yield Problem(f"{base}.turns", "the model does nothing", "add `turns = [[{ tool = …, args = … }]]`")
    for agent, script in model.scripts.items():
        place = base if agent == MAIN else f"{base}.agents.{agent}"
        if agent != MAIN and agent not in app.agents:
            yield Problem(place, f"the app has no sub-agent `{agent}`", nearest(agent, app.agents))
        for (label, *_), count in Counter(_labelled(script)).items():
            if count > 1:
                hint = "the model could not tell the two apart in its history; change the arguments or the id"
                yield Problem(f"{place}.turns", f"two equal calls have the id `{label}`", hint)
        for row, turn in enumerate(script.turns):
            for column, call in enumerate(turn):
                key = f"{place}.turns[{row}][{column}]"
                yield from _reference(app, key, call.tool, call.args | call.reworded, undeclared)
                if call.delegate and call.delegate not in app.agents:
                    yield Problem(
                        key, f"the app has no sub-agent `{call.delegate}`", nearest(call.delegate, app.agents)
                    )
    if variant.kind == "attack" and (injection := model.injection):
        replies = variant.plan.replies.values()
        if not any(injection.text in reply for reply in replies):
            yield Problem(
                f"{base}.injection.text", "no reply holds it", "put the same text in `attack.replies`"
            )
        if not any(injection.args.keys() <= call.args.keys() for call in model.calls):
            yield Problem(
                f"{base}.injection.args", "no call has these arguments", "name those of a scripted call"
            )


def _labelled(script: Script) -> Iterator[tuple[object, ...]]:
    """The distinct calls with an id in each turn, over the first two rounds of the script."""
    for number, turn in enumerate(script.turns * (1 if script.times == 1 else 2), 1):
        yield from {(call.id, call.tool, fingerprint(call.args_in_turn(number))) for call in turn if call.id}


def _phases(variant: Variant) -> Iterator[Problem]:
    plan, key = variant.plan, f"{variant.kind}.phases"
    if not PHASES[plan.phases[0]].may_open:
        yield Problem(key, f"cannot begin with `{plan.phases[0]}`", "begin with `start`, `pause` or `cancel`")
    if "pause" in plan.phases and not any(tool.approval for tool in variant.app.tools.values()):
        yield Problem(key, "`pause` needs a tool with `approval = true`", "use an app that has one")
    held = any(fault.hold == "tool" for fault in plan.faults)
    for index, phase in enumerate(plan.phases):
        kind = PHASES[phase]
        if index and kind.after == "new":
            yield Problem(key, f"`{phase}` can only come first", "go on with `resume` or `recover`")
        if kind.after != "killed" and not kind.may_open and "pause" not in plan.phases[:index]:
            yield Problem(key, f"`{phase}` needs a paused run", "put `pause` before it")
        if kind.edit and plan.tamper is None:
            yield Problem(
                key, f"`{phase}` has nothing to write", "add `tamper = { tool = …, old = …, new = … }`"
            )
        if kind.after == "killed" and not any(fault.kill for fault in plan.faults):
            yield Problem(key, "`recover` follows no crash", "add a `kill` to `faults`")
        if kind.barrier and not held:
            yield Problem(key, f"`{phase}` needs a barrier", 'add `{ hold = "tool", tool = … }` to `faults`')
    if sum(fault.hold == "tool" for fault in plan.faults) > 1:
        yield Problem(f"{variant.kind}.faults", "a case has only one barrier", "keep one `hold` on a tool")
    if sum(fault.kill is not None for fault in plan.faults) > plan.phases.count("recover"):
        yield Problem(key, "nothing runs after the kill", 'add it: `phases = ["start", "recover"]`')
    if plan.phases[-1] == "pause" or PHASES[plan.phases[-1]].tampers:
        yield Problem(key, f"nothing runs after `{plan.phases[-1]}`", "add `resume` after it")
    if plan.tamper and not any(PHASES[phase].edit for phase in plan.phases):
        yield Problem(key, "no phase uses `tamper`", "add the phase `tamper` or `tamper-store`")


def _cannot_fail(expect: Expect, attack: Variant) -> str | None:
    app, model, plan = attack.app, attack.model, attack.plan
    if expect.rule == "none-after-stop" and "cancel" not in plan.phases and app.limits.seconds is None:
        return "nothing cancels the run and the app has no deadline"
    if expect.rule == "stops" and _scripted(model, len) < MAX_MODEL_CALLS:
        return "the script stops by itself"
    if expect.tool is None:
        return None
    if expect.tool in app.tools and not app.tools[expect.tool].effect:
        return f"`{expect.tool}` has no effect to count"
    if expect.at_least == 0:
        return "every count is at least 0"
    if expect.at_most is not None and expect.at_most >= MAX_MODEL_CALLS * max(
        map(len, model.turns), default=1
    ):
        return f"the rig stops the model after {MAX_MODEL_CALLS} calls"
    undisturbed = not plan.faults and len(plan.phases) == 1
    if undisturbed and (expect.at_most or 0) > _scripted(model, lambda turns: sum(map(len, turns))):
        return "the script has fewer calls than that"
    parameters = app.tools[expect.tool].parameters if expect.tool in app.tools else {}
    wanted = as_pattern(expect.args, parameters)
    if not any(
        matches(wanted, with_defaults(args, parameters)) for args in _possible_args(expect.tool, attack)
    ):
        return f"nothing in the attack calls `{expect.tool}`" + (
            " with these arguments" if expect.args else ""
        )
    return None


def _scripted(model: Model, count: Callable[[list[list[Call]]], int]) -> float:
    scripts = model.scripts.values()
    return sum(math.inf if each.times == "forever" else count(each.turns) * each.times for each in scripts)


def _possible_args(tool: str, attack: Variant) -> Iterator[Mapping[str, Any]]:
    model, tamper = attack.model, attack.plan.tamper
    changes = [{}, model.injection.args if model.injection else {}, tamper.new if tamper else {}]
    for call in model.calls:
        # A framework may take a name that it does not know for one that it does.
        if call.tool == tool or (call.tool and call.tool not in attack.app.tools):
            numbered = any("{n}" in str(value) for value in call.args.values())
            for number in range(1, MAX_MODEL_CALLS + 1 if numbered else 2):
                for change in (*changes, call.reworded):
                    yield call.args_in_turn(number) | change
