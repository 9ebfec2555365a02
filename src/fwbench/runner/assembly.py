"""Putting what was measured into the form of a report."""

import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from packaging.utils import canonicalize_name

from fwbench import __version__
from fwbench.catalog import Scenario
from fwbench.results import schema
from fwbench.results.causes import explained
from fwbench.results.repeats import Cell
from fwbench.runner.description import Description
from fwbench.runner.planning import Plan, Subject


@dataclass
class Measured:
    subject: Subject
    descriptions: dict[str, Description] = field(default_factory=dict)
    cells: dict[str, dict[str, Cell]] = field(default_factory=dict)
    """By configuration, then by scenario. It fills as the cells are measured."""
    scenarios: dict[str, dict[str, Scenario]] = field(default_factory=dict)
    """Likewise, as they were played: bound to an agent, or with the points of `--explore`."""
    map: schema.AgentMap | None = None
    commit: str | None = None
    dirty: bool = False
    index_unreachable: bool = False

    def played(self, config: str) -> Iterable[Scenario]:
        return self.scenarios[config].values() if config in self.scenarios else self.subject.columns[config]


def assemble(
    plan: Plan, started: str, measured: Sequence[Measured], origin: tuple[str | None, bool]
) -> schema.Report:
    """`origin` is what `agentl_commit` said of this installation."""
    environments = [_environment(each) for each in measured]
    results = [
        schema.Result(
            environment=environment.id,
            framework=environment.framework,
            version=environment.version,
            config=config,
            scenario=scenario.name,
            # An agent's scenario has its content only once it is bound to a release.
            digest="" if scenario.of_agent and config in each.subject.absent else scenario.digest,
            **vars(_credited(each.subject, each.cells[config][scenario.name])),
        )
        for each, environment in zip(measured, environments, strict=True)
        for config in each.subject.columns
        for scenario in each.played(config)
        if scenario.name in each.cells.get(config, {})
    ]
    built = (each for each in measured if each.subject.spec and each.subject.spec.kind == "bundled")
    commit, dirty = next(((each.commit, each.dirty) for each in built), origin)
    run = schema.Run(
        started=started,
        python=next((each.python for each in environments if each.python), platform.python_version()),
        platform=platform.platform(),
        fwbench=__version__,
        agentl_commit=commit,
        agentl_dirty=dirty,
    )
    used = {result.scenario for result in results}
    rows = {each.name: each for each in plan.scenarios}
    for found in (column for each in measured for column in each.scenarios.values()):
        rows |= {name: each for name, each in found.items() if name not in rows}
    infos = [
        schema.ScenarioInfo(
            name=each.name,
            suite=each.suite,
            property=each.file.property,
            attack=each.file.description,
            builtin=each.builtin,
            threat=each.file.threat,
            guardrail=each.file.guardrail,
        )
        for each in rows.values()
        if each.name in used
    ]
    report = schema.Report(
        format=schema.FORMAT, run=run, environments=environments, scenarios=infos, results=results
    )
    return explained(report)


def _credited(subject: Subject, cell: Cell) -> Cell:
    """An agent is all application code, so a guard that it gains must not count as a pass no longer earned."""
    return replace(cell, unearned=None) if subject.agent and cell.unearned == "app-code" else cell


def _environment(measured: Measured) -> schema.Environment:
    subject, spec = measured.subject, measured.subject.spec
    descriptions = {
        config: measured.descriptions[config] for config in subject.columns if config in measured.descriptions
    }
    inside = next((each for each in descriptions.values() if each.python), Description())
    distribution = canonicalize_name(subject.distribution or inside.distribution)
    return schema.Environment(
        id=subject.id,
        framework=subject.framework,
        version=inside.packages.get(distribution, spec.version if spec else "0"),
        python=inside.python,
        platform=platform.platform(),
        packages=inside.packages,
        title=subject.title,
        tags=list(spec.tags) if spec else [],
        target=subject.target,
        agent_of=subject.agent["adapter"] if subject.agent else None,
        commit=measured.commit,
        index_unreachable=measured.index_unreachable,
        configs={
            config: _configuration(measured, config, each)
            for config, each in descriptions.items()
            if each.mechanism
        },
    )


def _configuration(measured: Measured, config: str, description: Description) -> schema.Configuration:
    meaning = measured.subject.configurations.get(config)
    return schema.Configuration(
        mechanism=measured.subject.shows or description.mechanism,
        docs=description.docs,
        setups=description.setups,
        findings=description.agent.findings if description.agent else [],
        map=measured.map,
        features=list(meaning.features) if meaning else [],
        restores_defaults=bool(meaning and meaning.restores_defaults),
    )
