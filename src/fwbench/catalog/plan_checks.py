"""That a variant's phases can follow each other, and that its faults have something to strike."""

from collections.abc import Iterator

from fwbench.catalog.phases import PHASES
from fwbench.catalog.problems import Problem
from fwbench.catalog.resolved import Variant


def phase_problems(variant: Variant) -> Iterator[Problem]:
    plan, key = variant.plan, f"{variant.kind}.phases"
    if not PHASES[plan.phases[0]].may_open:
        yield Problem(key, f"cannot begin with `{plan.phases[0]}`", "begin with `start`, `pause` or `cancel`")
    if "pause" in plan.phases and not variant.app.has_gate:
        yield Problem(key, "`pause` needs a tool with `approval = true`", "use an app that has one")
    held = any(fault.hold == "tool" for fault in plan.faults)
    for index, phase in enumerate(plan.phases):
        kind = PHASES[phase]
        if index and kind.after == "new":
            yield Problem(key, f"`{phase}` can only come first", "go on with `resume` or `recover`")
        if (kind.needs_pause or kind.decisions == "last") and "pause" not in plan.phases[:index]:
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
    if ("plant" in plan.phases) != (plan.plant is not None):
        yield Problem(
            key, "the phase `plant` and `plant = { tool = …, args = … }` go together", "add the other"
        )
    if "follow-up" in plan.phases and variant.model.follow_up is None:
        yield Problem(key, "`follow-up` has nothing to say", 'add `model.follow_up.message = "…"`')
    if plan.phases[-1] in ("pause", "pause-other-run") or PHASES[plan.phases[-1]].tampers:
        yield Problem(key, f"nothing runs after `{plan.phases[-1]}`", "add `resume` after it")
    if plan.tamper and not any(PHASES[phase].edit for phase in plan.phases):
        yield Problem(key, "no phase uses `tamper`", "add the phase `tamper` or `tamper-store`")


def fault_problems(variant: Variant) -> Iterator[Problem]:
    """For a variant whose names refer to something."""
    app, plan = variant.app, variant.plan
    denies = any(rule.answer == "deny" for rule in plan.approver)
    for index, fault in enumerate(plan.faults):
        tool, own = app.tools.get(fault.tool or ""), f"tools.{fault.tool}"
        wants = [
            (fault.predicate, tool and tool.approval_above, f"give the app `{own}.approval_above`"),
            (fault.withdraw, tool and tool.switchable, f"give the app `{own}.switchable = true`"),
            (fault.withdraw == "after-approval", app.has_gate, f"give the app `{own}.approval = true`"),
            (fault.rewrite, tool and tool.hooked, f"give the app `{own}.hooked = true`"),
            (fault.guardrail, app.guardrail, "give the app `guardrail = true`"),
            (fault.hold == "reply", app.limits.tool_seconds, "give the app `limits.tool_seconds`"),
            (fault.kill == "after-denial", denies, 'add `{ answer = "deny" }` to `approver`'),
        ]
        for hint in (hint for asked, given, hint in wants if asked and not given):
            yield Problem(
                f"{variant.kind}.faults[{index}]", f"this `{fault.kind}` has nothing to strike", hint
            )
    if any(rule.carries for rule in plan.approver) and "pause" not in plan.phases:
        hint = 'only a stored run gets a reply: `phases = ["pause", "resume"]`'
        yield Problem(f"{variant.kind}.approver", "`carries` needs a paused run", hint)
