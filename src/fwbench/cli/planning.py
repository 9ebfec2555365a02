"""The plan for a command's options: of frameworks, of the gallery, or of a user's own agent."""

from dataclasses import replace

from fwbench import runner
from fwbench.catalog.points import FAULTS
from fwbench.catalog.runs import NO_FAULT, OF_AN_AGENT, RUNS, is_explored
from fwbench.envs.gallery import PREFIX
from fwbench.errors import UserError, unknown


def plan_of(request: runner.Request) -> runner.Plan:
    if not request.explore:
        if point := next(filter(is_explored, request.scenarios), None):
            hint = "add `--explore` to `run` or `diff`; `scan` and `bisect` take the scenario file that it writes"
            raise UserError(f"`{point}` is a cell of `--explore`", hint)
        return _planned(request)
    others = {"--suite": request.suites, "--threat": request.threats, "--scenarios": request.scenario_dirs}
    if clash := next((option for option, value in others.items() if value), None):
        hint = "`--explore` replaces the scenarios; select its cells as in `--scenario gated.kill`"
        raise UserError(f"`{clash}` does not go with `--explore`", hint)
    return replace(_planned(replace(request, scenarios=_runs(request))), points=request.scenarios)


def _runs(request: runner.Request) -> list[str]:
    """Those that the patterns of `--scenario` begin with."""
    of_agents = request.agent or request.gallery or any(each.startswith(PREFIX) for each in request.configs)
    runs = {name.partition(".")[0]: name for name in (OF_AN_AGENT if of_agents else RUNS)}
    chosen = []
    for pattern in request.scenarios:
        name, bracket, tool = pattern.partition("[")
        run, fault = [*name.split("."), NO_FAULT][:2]
        for kind, word, known in (("run", run, runs), ("fault", fault, [NO_FAULT, *FAULTS])):
            if word not in known:
                raise unknown(kind, word, known)
        chosen.append(runs[run] + bracket + tool)
    return chosen or list(runs.values())


def _planned(request: runner.Request) -> runner.Plan:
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
