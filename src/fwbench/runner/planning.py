"""From a request to the cells to measure. Everything that can be refused is refused here, before any install."""

import os
import re
import shlex
import sys
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from fwbench import catalog, envs
from fwbench.catalog import Scenario, Variant
from fwbench.catalog.runs import run_of, selects
from fwbench.envs.interpreters import find_interpreter, installed_version
from fwbench.envs.selection import checked
from fwbench.envs.sources import UNKNOWN_VERSION
from fwbench.errors import UserError, unknown
from fwbench.results.schema import AgentMap
from fwbench.results.table import Typed
from fwbench.runner.description import Inspection
from fwbench_oracle import Case

Isolation = Literal["fork", "cold"]
PHASE_SECONDS = 120
_CASES_PER_CORE = 3
"""More than one, because a case at a barrier leaves its core idle."""


@dataclass(frozen=True)
class Request:
    targets: Sequence[str] = ()
    tags: Sequence[str] = ()
    envs: Sequence[str] = ()
    configs: Sequence[str] = ()
    suites: Sequence[str] = ()
    scenarios: Sequence[str] = ()
    scenario_dirs: Sequence[Path] = ()
    python: str | None = None
    repeat: int = 1
    jobs: int | None = None
    isolation: Isolation | None = None
    timeout: float = PHASE_SECONDS
    adapter: str | None = None
    interpreter: Path | None = None
    sweep: bool = False
    """Run `envs.sweep`'s list, which is the same for all the selected releases of a framework."""
    allow_absent: bool = False
    """The targets are part of a range or a comparison: a feature that they lack is `n/a`, and not refused."""
    threats: Sequence[str] = ()
    agent: Path | None = None
    """The `fwbench.toml` of a user's own agent."""
    tools: Sequence[str] = ()
    unconfined: bool = False
    gallery: bool = False
    explore: bool = False


Play = Callable[[Variant], Awaitable[Case]]
Bind = Callable[[Scenario], Scenario]
Explore = Callable[[Play, Inspection, Sequence[Scenario]], Awaitable[tuple[Bind, AgentMap]]]


@dataclass(frozen=True)
class Subject:
    """An environment to measure: one that we build from `spec`, or the user's own interpreter."""

    id: str
    framework: str
    title: str
    distribution: str
    target: str
    source: str
    """The adapter: a package, or the absolute path of a file."""
    python: Path
    columns: Mapping[str, Sequence[Scenario]]
    """The scenarios of each configuration."""
    spec: envs.Spec | None = None
    companions: Sequence[str] = ()
    configurations: Mapping[str, envs.Configuration] = field(default_factory=dict)
    """What each name means on this release. Empty for an adapter file, whose names are its own."""
    agent: Mapping[str, Any] | None = None
    """What a worker needs in order to run a user's own agent. `source` is then their file."""
    explore: Explore | None = None
    """For such an agent, whose scenarios can be played only once its routes are known."""
    shows: str | None = None
    """For an app of the gallery, a sentence about it."""

    @property
    def features(self) -> Mapping[str, tuple[str, ...]]:
        """Of each configuration. The first is outermost in the adapter's method order."""
        return {config: each.features for config, each in self.configurations.items()}

    @property
    def absent(self) -> Mapping[str, str]:
        """Why the release lacks a configuration, where the matrix knows."""
        reasons = {config: each.absent for config, each in self.configurations.items()}
        return {config: reason for config, reason in reasons.items() if reason and config in self.columns}

    def worker_config(self, config: str) -> str:
        """The name that the worker loads. For an absent one, it only describes the environment."""
        if config not in self.configurations:
            return config
        return "+".join(() if config in self.absent else self.features[config]) or "reference"


@dataclass(frozen=True)
class Plan:
    subjects: Sequence[Subject]
    scenarios: Sequence[Scenario]
    repeat: int
    jobs: int
    isolation: Isolation
    timeout: float
    sweep: bool = False
    hunts_races: bool = True
    """A cell under a known race is repeated until the race shows. Otherwise it is only marked."""
    quiet: bool = False
    """Its verdicts mean nothing to the user, so no progress is shown."""
    part: Collection[tuple[str, str, str]] | None = None
    """Where it was cut from a larger plan, the cells that were asked for."""
    points: Sequence[str] | None = None
    """With `--explore`, the patterns of the cells to measure, or none for all. The columns then hold the runs."""

    def wants(self, environment: str, config: str, point: str) -> bool:
        if self.part is not None:
            return (environment, config, point) in self.part
        return not self.points or any(selects(pattern, point) for pattern in self.points)

    def cells(self) -> list[tuple[str, str, str, str]]:
        """Environment, configuration, scenario and the scenario's digest."""
        return [
            (subject.id, config, scenario.name, scenario.digest)
            for subject in self.subjects
            for config, scenarios in subject.columns.items()
            for scenario in scenarios
        ]

    def only(self, cells: Iterable[tuple[str, str, str]], repeat: int | None = None) -> Self:
        asked = set(cells)
        wanted = {(environment, config, run_of(name)) for environment, config, name in asked}
        subjects = []
        for subject in self.subjects:
            columns = {
                config: kept
                for config, scenarios in subject.columns.items()
                if (kept := [each for each in scenarios if (subject.id, config, each.name) in wanted])
            }
            if columns:
                subjects.append(replace(subject, columns=columns))
        return replace(self, subjects=subjects, repeat=repeat or self.repeat, part=asked)


def typed(request: Request, plan: Plan) -> Typed:
    """How to select each of the plan's environments again, with the paths that the user gave."""
    given = {
        "--adapter": request.adapter,
        "--agent": request.agent,
        "--interpreter": request.interpreter,
        "--python": request.python,
    }
    words = [str(word) for option, value in given.items() if value for word in (option, value)]
    words += ["--unconfined"] if request.unconfined else []
    targets = {
        each.id: shlex.join([each.spec.target, *words] if each.spec else words) for each in plan.subjects
    }
    return Typed(targets, [str(folder) for folder in request.scenario_dirs])


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def plan(request: Request) -> Plan:
    scenarios = catalog.load(request.scenario_dirs, () if request.suites else request.scenarios).select(
        request.suites, request.scenarios, request.threats
    )
    if request.adapter is None and request.interpreter is None:
        subjects = list(_from_matrix(request, scenarios))
    elif (
        request.adapter and request.interpreter is None and (request.targets or request.tags or request.envs)
    ):
        subjects = list(_adapted(request, request.adapter, scenarios))
    else:
        subjects = [_own(request, scenarios)]
    return with_subjects(request, subjects, scenarios)


def with_subjects(request: Request, subjects: Sequence[Subject], scenarios: Sequence[Scenario]) -> Plan:
    if not subjects:
        raise UserError("the selected environments run none of the selected scenarios", "see `fwbench list`")
    return Plan(
        subjects=subjects,
        scenarios=scenarios,
        repeat=request.repeat,
        jobs=request.jobs or cores() * _CASES_PER_CORE,
        isolation=request.isolation or ("fork" if sys.platform == "linux" else "cold"),
        timeout=request.timeout,
        sweep=request.sweep,
        # The same race lies in many of their columns, and `reference` shows it.
        hunts_races=not (request.sweep or request.explore or any(each.shows for each in subjects)),
    )


def stored_target(spec: envs.Spec) -> str:
    """A report holds no local path."""
    held = "".join(f",{name}=={version}" for name, version in spec.held)
    return re.sub(r"@.*", f"@PATH{held}", spec.target)


def adapter_package(framework: str) -> str:
    return f"fwbench.adapters.{framework.replace('-', '_')}"


def _from_matrix(request: Request, scenarios: Sequence[Scenario]) -> Iterator[Subject]:
    matrix = envs.load_matrix()
    filters = (request.targets, request.tags, request.configs, request.envs)
    specs = envs.select(matrix, *filters, sweep=request.sweep, allow_absent=request.allow_absent)
    for spec in specs:
        # The matrix narrows the suites of slow environments, unless the user names some.
        named = request.suites or request.scenarios
        chosen = [each for each in scenarios if named or spec.suites is None or each.suite in spec.suites]
        if chosen:
            columns = dict.fromkeys(spec.configs, chosen)
            source, framework = adapter_package(spec.framework), matrix.frameworks[spec.framework]
            yield Subject(
                spec.id,
                spec.framework,
                spec.title,
                spec.distribution,
                stored_target(spec),
                source,
                envs.find_python(request.python, framework),
                columns,
                spec,
                configurations={config: framework.configuration(config, spec.version) for config in columns},
            )


def _adapted(request: Request, adapter: str, scenarios: Sequence[Scenario]) -> Iterator[Subject]:
    """The selected environments, run by `adapter`."""
    matrix = envs.load_matrix()
    if adapter in matrix.frameworks:
        for subject in _from_matrix(request, scenarios):
            if subject.framework != adapter:
                raise UserError(
                    f"`--adapter {adapter}` cannot run `{subject.target}`", "leave out `--adapter`"
                )
            yield subject
        return
    file = _adapter_file(request, adapter, matrix)
    # The configurations are the file's own, so they say nothing about which environment is needed.
    for subject in _from_matrix(replace(request, configs=() if request.envs else ["reference"]), scenarios):
        assert subject.spec is not None
        yield replace(
            subject,
            id=f"{file.stem}-file-{subject.id}",
            framework=file.stem,
            title=f"{file.stem} on {subject.title}",
            target=f"{subject.target} --adapter FILE",
            source=str(file.resolve()),
            columns=dict.fromkeys(request.configs or ["reference"], scenarios),
            spec=replace(subject.spec, tags=()),
            configurations={},
        )


def _adapter_file(request: Request, name: str, matrix: envs.Matrix) -> Path:
    file = Path(name)
    if not file.is_file():
        raise (
            UserError(f"{file}: no such file")
            if file.suffix or os.sep in name
            else unknown("adapter", name, matrix.frameworks)
        )
    if request.sweep:
        raise UserError("an adapter file has no features to sweep", "name its configurations with `--config`")
    return file


def _own(request: Request, scenarios: Sequence[Scenario]) -> Subject:
    if request.adapter is None:
        raise UserError(
            "`--interpreter` needs `--adapter`", "name the framework, as in `--adapter langgraph`"
        )
    if request.targets or request.tags or request.envs or request.python:
        if request.interpreter is None:
            raise UserError("`--python` needs a target", "or choose the environment with `--interpreter`")
        hint = "each of them chooses the environment: leave one out"
        raise UserError("`--interpreter` does not go with a target, `--tag`, `--env` or `--python`", hint)
    python = find_interpreter(request.interpreter)
    matrix = envs.load_matrix()
    if request.adapter in matrix.frameworks:
        return _installed(request, matrix, request.adapter, python, scenarios)
    file = _adapter_file(request, request.adapter, matrix)
    columns = dict.fromkeys(request.configs or ["reference"], scenarios)
    target = "--adapter FILE" + (" --interpreter PYTHON" if request.interpreter else "")
    return Subject(
        f"{file.stem}-file", file.stem, file.stem, "", target, str(file.resolve()), python, columns
    )


def _installed(
    request: Request, matrix: envs.Matrix, name: str, python: Path, scenarios: Sequence[Scenario]
) -> Subject:
    """A built-in adapter, on the release that the user's interpreter has."""
    if request.interpreter is None:
        hint = f"or run the pinned releases: `fwbench run {name}`"
        raise UserError(f"`--adapter {name}` needs `--interpreter`", hint)
    framework = matrix.frameworks[name]
    # Where the framework is not installed, the worker says what is missing.
    version = installed_version(python, framework.distribution) or UNKNOWN_VERSION
    framework.require_supported(version)
    configs = checked(matrix, {name: [version]}, request.configs, request.allow_absent)
    if request.sweep:
        configs = envs.sweep(framework, [version], configs)
    meanings = {config: framework.configuration(config, version) for config in configs or ["reference"]}
    needed = [
        companion
        for feature in framework.expand(each for meaning in meanings.values() for each in meaning.features)
        for packages in framework.features[feature].packages(framework.release(version))
        for companion in packages.companions
    ]
    return Subject(
        f"{name}-local",
        name,
        framework.title,
        framework.distribution,
        f"--adapter {name} --interpreter PYTHON",
        adapter_package(name),
        python,
        dict.fromkeys(meanings, scenarios),
        companions=[*framework.companions, *needed],
        configurations=meanings,
    )
