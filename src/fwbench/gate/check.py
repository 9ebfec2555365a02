"""`fwbench run --check`: holds a run to the baseline."""

from functools import partial

from fwbench import runner
from fwbench.catalog.runs import is_explored, run_of, selects
from fwbench.envs import canonical
from fwbench.envs.matrix import ALL, DEFAULT, REFERENCE, load_matrix
from fwbench.errors import UserError
from fwbench.gate.rerun import settle
from fwbench.results.compare import (
    Comparison,
    Required,
    compare,
    nearest_earlier,
    not_newer,
    release_of,
)
from fwbench.results.gaps import Selection
from fwbench.results.schema import Report
from fwbench.results.table import kind_of, tool_of

__all__ = ["held_to", "require_overlap", "selection_of"]


def require_overlap(plan: runner.Plan, baseline: Report) -> None:
    """Refuse, before anything is installed, a check that would compare nothing and so could not fail."""
    releases = {each.id: release_of(each.id, each.target) for each in baseline.environments}
    for subject in plan.subjects:
        cells = {
            (canonical(config), each.name) for config, chosen in subject.columns.items() for each in chosen
        }
        for result in baseline.results:
            if (
                result.framework == subject.framework
                and (canonical(result.config), run_of(result.scenario)) in cells
            ):
                same = releases[result.environment] == release_of(subject.id, subject.target)
                if same or subject.spec is None or not_newer(result.version, subject.spec.version):
                    return
    raise UserError(
        "the baseline has none of the selected cells, in these releases or in earlier ones",
        "run without `--check`, then record the report with `fwbench baseline`",
    )


def held_to(baseline: Report, report: Report, plan: runner.Plan, request: runner.Request) -> Comparison:
    """The comparison, whose new side is `report` with its reruns.

    Only `request` can tell that a scenario, a configuration or a pin was asked for and no longer exists.
    """
    compared = partial(compare, baseline, match=nearest_earlier, required=_selected(baseline, plan, request))
    return compared(settle(report, plan, compared, both=False))


def selection_of(request: runner.Request) -> Selection:
    """`--scenario denied_call[refund]` selects a tool too."""
    named = [tool_of(name) for name in request.scenarios]
    tools = request.tools or (named if all(named) else ())
    return Selection(tools, every_scenario=not (request.suites or request.scenarios or request.threats))


def _selected(baseline: Report, plan: runner.Plan, request: runner.Request) -> Required:
    """What the run's filters select among the baseline's cells."""
    planned = {
        (release_of(subject.id, subject.target), canonical(config))
        for subject in plan.subjects
        for config in subject.columns
    }
    releases = {each.id: release_of(each.id, each.target) for each in baseline.environments}
    suites = {each.name: each.suite for each in baseline.scenarios}
    threats = {each.name: each.threat for each in baseline.scenarios}
    tags = {each.id: set(each.tags) for each in baseline.environments}
    by_tag = not (request.targets or request.adapter or request.agent)
    asked = set(request.tags or ([] if request.envs else [DEFAULT])) if by_tag else set()
    versions = {each.id: (each.framework, each.version) for each in baseline.environments}
    remedies = {
        (name, pin.version, canonical(config))
        for name, framework in load_matrix().frameworks.items()
        for pin in framework.pins
        for config in pin.remedies
    }

    def column(environment: str, config: str) -> bool:
        if (releases[environment], canonical(config)) in planned:
            return True
        if request.gallery or request.sweep:  # These choose their own columns.
            return False
        if request.configs and canonical(config) not in map(canonical, request.configs):
            return False
        if (*versions[environment], canonical(config)) in remedies and not request.configs:
            return environment in request.envs or ALL in asked
        # The tag `reference` stands for that configuration alone.
        selecting = asked if config == REFERENCE or request.configs else asked - {REFERENCE}
        return environment in request.envs or bool(selecting & tags[environment])

    def scenario(name: str) -> bool:
        if not selection_of(request).has(tool_of(name)):
            return False
        if is_explored(name) or request.explore:
            chosen = not request.scenarios or any(selects(each, name) for each in request.scenarios)
            return is_explored(name) and request.explore and chosen
        in_suite = not request.suites or suites.get(name) in request.suites
        in_threat = not request.threats or threats.get(name) in request.threats
        return (
            in_suite
            and in_threat
            and (not request.scenarios or not {name, kind_of(name)}.isdisjoint(request.scenarios))
        )

    return Required(column, scenario)
