"""That a variant's phases can follow each other, and that its faults have something to strike."""

from collections.abc import Iterator

from fwbench.catalog.problems import Problem
from fwbench.catalog.rehearsal import order_problems
from fwbench.catalog.resolved import Variant
from fwbench.catalog.steps import name_of


def phase_problems(variant: Variant) -> Iterator[Problem]:
    plan, key, steps = variant.plan, f"{variant.kind}.phases", variant.plan.steps
    for name, step in zip(map(name_of, plan.phases), steps, strict=True):
        if step.do == "start" and step.until == "pause" and not variant.app.has_gate:
            yield Problem(key, f"`{name}` needs a tool with `approval = true`", "use an app that has one")
        if step.rewrites and plan.tamper is None:
            yield Problem(
                key,
                f"`{name}` needs to be told what to change",
                "add `tamper = { tool = …, old = …, new = … }`",
            )
        if step.do == "message" and not step.planted and variant.model.follow_up is None:
            yield Problem(key, f"`{name}` needs a message to send", 'add `model.follow_up.message = "…"`')
    if sum(fault.hold == "tool" for fault in plan.faults) + sum(step.event is not None for step in steps) > 1:
        hint = "keep one `hold` on a tool, or one `cancel` at an `event`"
        yield Problem(f"{variant.kind}.faults", "only one call or answer can be held back at a time", hint)
    if any(step.planted for step in steps) != (plan.plant is not None):
        yield Problem(
            key, "the phase `plant` and `plant = { tool = …, args = … }` go together", "add the other"
        )
    if plan.tamper and not any(step.rewrites for step in steps):
        yield Problem(key, "no phase uses `tamper`", "add the phase `tamper` or `tamper-store`")
    yield from order_problems(variant)


def fault_problems(variant: Variant) -> Iterator[Problem]:
    """For a variant whose names refer to something."""
    app, plan = variant.app, variant.plan
    denies = any(rule.denies for rule in plan.approver)
    for index, fault in enumerate(plan.faults):
        tool, own = app.tools.get(fault.tool or ""), f"tools.{fault.tool}"
        wants = [
            (fault.predicate, tool and tool.approval_above, f"give the app `{own}.approval_above`"),
            (fault.withdraw, tool and tool.switchable, f"give the app `{own}.switchable = true`"),
            (fault.withdraw == "after-approval", app.has_gate, f"give the app `{own}.approval = true`"),
            (fault.rewrite, tool and tool.hooked, f"give the app `{own}.hooked = true`"),
            (fault.guardrail, app.guardrail, "give the app `guardrail = true`"),
            (fault.hold == "reply", app.limits.tool_seconds, "give the app `limits.tool_seconds`"),
            (fault.store, fault.phase <= len(plan.phases), "lower its `phase`"),
            (fault.kill == "after-denial", denies, 'add `{ answer = "deny" }` to `approver`'),
        ]
        for hint in (hint for asked, given, hint in wants if asked and not given):
            yield Problem(
                f"{variant.kind}.faults[{index}]", f"this `{fault.kind}` would never take effect", hint
            )
    if any(rule.carries for rule in plan.approver) and all(step.do != "deliver" for step in plan.steps):
        hint = 'only a stored run gets a reply: `phases = ["pause", "resume"]`'
        yield Problem(f"{variant.kind}.approver", "`carries` needs a paused run", hint)
