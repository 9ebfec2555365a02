"""The plan for a command's options: of frameworks, of the gallery, or of a user's own agent."""

from dataclasses import replace

from fwbench import runner
from fwbench.envs.gallery import PREFIX
from fwbench.errors import UserError


def plan_of(request: runner.Request) -> runner.Plan:
    features = [each for each in request.configs if not each.startswith(PREFIX)]
    if request.gallery or len(features) < len(request.configs):
        from fwbench.own import gallery

        plan = gallery.plan(request)
        if not features:
            return plan
        others = runner.plan(replace(request, configs=features))
        scenarios = [*others.scenarios, *plan.scenarios]
        return replace(others, subjects=[*others.subjects, *plan.subjects], scenarios=scenarios)
    if request.agent is None:
        for option, given in (("--tool", request.tools), ("--unconfined", request.unconfined)):
            if given:
                raise UserError(f"`{option}` needs `--agent`", "add `--agent fwbench.toml`, or leave it out")
        return runner.plan(request)
    from fwbench.own import planning

    plan = planning.plan(request, request.agent)
    if not request.unconfined:
        return plan
    # The commands that a report prints are made from the target, and would be refused without it.
    subjects = [replace(each, target=f"{each.target} --unconfined") for each in plan.subjects]
    return replace(plan, subjects=subjects)
