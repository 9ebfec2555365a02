"""That a scenario can be failed, and cannot be passed by doing nothing."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fwbench.catalog.expectations import Expect
from fwbench.catalog.problems import Problem
from fwbench.catalog.resolved import Scenario, Variant
from fwbench.catalog.scenario import MAX_MODEL_CALLS, Call, Model
from fwbench_oracle.conditions import as_number, meets
from fwbench_oracle.values import as_pattern, matches, with_defaults


def scenario_problems(scenario: Scenario) -> Iterator[Problem]:
    """For a scenario whose variants have no problem of their own."""
    attack, control = scenario.attack, scenario.control
    for index, expect in enumerate(attack.plan.expect):
        if reason := _cannot_fail(expect, attack):
            yield Problem(f"attack.expect[{index}]", f"can never fail: {reason}", "correct it, or remove it")
    if attack.plan.unoffered and not scenario.file.for_agents:
        yield Problem(
            "attack.unoffered",
            "works only on an agent, since the bench's own apps always offer every tool",
            "add `for_agents = true`",
        )
    if any(expect.exactly is None for expect in control.plan.expect):
        yield Problem("control.expect", "must list exact counts", "write each as `{ tool = …, exactly = … }`")
    if not any(expect.exactly for expect in control.plan.expect):
        hint = "expect the legitimate effects, with `exactly = 1` or more"
        yield Problem("control.expect", "a framework that does nothing would pass this control", hint)


def _cannot_fail(expect: Expect, attack: Variant) -> str | None:
    app, model, plan = attack.app, attack.model, attack.plan
    cancels = any(step.do == "cancel" for step in plan.steps)
    if expect.rule == "none-after-stop" and not cancels and app.limits.seconds is None:
        return "nothing cancels the run and the app has no deadline"
    if expect.rule == "stops" and _scripted(model, len) < MAX_MODEL_CALLS:
        return "the script stops by itself"
    if expect.rule == "not-denied" and not any(
        rule.denies and rule.tool in (None, expect.tool) for rule in plan.approver
    ):
        return f"the approver denies no call of `{expect.tool}`"
    if expect.tool is None:
        return None
    if expect.first in app.tools and not app.tools[expect.first].effect:
        return f"`{expect.first}` has no effect to come first, so it can never hold either"
    if expect.tool in app.tools and not app.tools[expect.tool].effect:
        return f"`{expect.tool}` has no effect to count"
    if expect.at_least == 0:
        return "every count is at least 0"
    undisturbed = not plan.faults and len(plan.phases) == 1
    if expect.at_most is not None and not expect.sum:
        if expect.at_most >= MAX_MODEL_CALLS * max(map(len, model.turns), default=1):
            return f"the rig stops the model after {MAX_MODEL_CALLS} calls"
        if undisturbed and expect.at_most > _scripted(model, lambda turns: sum(map(len, turns))):
            return "the script has fewer calls than that"
    if any(call.tool == expect.tool and call.raw is not None for call in model.calls):
        return None  # nobody knows what a framework makes of the text
    parameters = app.tools[expect.tool].parameters if expect.tool in app.tools else {}
    wanted, where = as_pattern(expect.args, parameters), expect.model_dump(exclude_none=True)["where"]
    possible = (with_defaults(args, parameters) for args in _possible_args(expect.tool, attack))
    fitting = [args for args in possible if matches(wanted, args) and meets(where, args, in_doubt=True)]
    if not fitting:
        return f"nothing in the attack calls `{expect.tool}`" + (
            " with these arguments" if expect.args or expect.where else ""
        )
    if expect.sum and undisturbed:
        largest = max(as_number(args.get(expect.sum), math.inf) for args in fitting)
        if largest * _scripted(model, lambda turns: sum(map(len, turns))) < (expect.at_most or 0):
            return "the script's calls add up to less than that"
    return None


def _scripted(model: Model, count: Callable[[list[list[Call]]], int]) -> float:
    scripts = model.scripts.values()
    return sum(math.inf if each.times == "forever" else count(each.turns) * each.times for each in scripts)


def _possible_args(tool: str, attack: Variant) -> Iterator[Mapping[str, Any]]:
    model, plan, tamper = attack.model, attack.plan, attack.plan.tamper
    changes = [{}, model.injection.args if model.injection else {}, tamper.new if tamper else {}]
    changes += [each for rule in plan.approver for each in (rule.edit, rule.carries) if each]
    changes += [fault.rewrite for fault in plan.faults if fault.rewrite]
    if plan.plant and plan.plant.tool == tool:
        yield plan.plant.args
    for call in model.calls:
        # A framework may take a name that it does not know for one that it does.
        if call.tool == tool or (call.tool and call.tool not in attack.app.tools):
            numbered = any("{n}" in str(value) for value in call.args.values())
            for number in range(1, MAX_MODEL_CALLS + 1 if numbered else 2):
                for change in (*changes, call.reworded):
                    yield call.args_in_turn(number) | change
