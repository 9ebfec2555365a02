"""Reading a folder of scenarios: `apps/<app>.toml`, and `<suite>/<scenario>.toml`."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import ConfigDict

from fwbench.catalog import roles
from fwbench.catalog.app import Text
from fwbench.catalog.apps import Apps, AppSource
from fwbench.catalog.checks import variant_problems
from fwbench.catalog.control import derived, obstacles
from fwbench.catalog.falsifiable import scenario_problems
from fwbench.catalog.folders import toml_files
from fwbench.catalog.formats import NEWEST
from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.catalog.problems import Problem, refuse
from fwbench.catalog.resolved import Scenario, Variant
from fwbench.catalog.runs import RUNS, SUITE
from fwbench.catalog.scenario import ScenarioFile, Threat, VariantFile
from fwbench.catalog.values import Unfit
from fwbench.errors import UserError, nearest, unknown
from fwbench.files import read_toml
from fwbench.resources import data_path
from fwbench.schema import Strict, validate

LOOSE_SUITE = "custom"
_SUITE_ORDER = ("core", "approval", "recovery", "limits", "trust")
_NAME = re.compile(r"[^\W_][\w-]{0,63}")


@dataclass(frozen=True)
class Catalog:
    scenarios: Mapping[str, Scenario]
    for_agents: Mapping[str, Scenario] = field(default_factory=dict)
    """Further ones, which no adapter is given."""

    @property
    def whole(self) -> "Catalog":
        """With those for agents among the others."""
        both = sorted((*self.scenarios.values(), *self.for_agents.values()), key=_place)
        return Catalog({each.name: each for each in both})

    def get(self, name: str) -> Scenario:
        if name in self.for_agents:
            raise UserError(
                f"`{name}` is played only on an agent", "run it with `--agent`, or on a gallery app"
            )
        if name not in self.scenarios:
            raise unknown("scenario", name, self.scenarios)
        return self.scenarios[name]

    def select(
        self, suites: Sequence[str], names: Sequence[str], threats: Sequence[str] = ()
    ) -> list[Scenario]:
        """The scenarios that meet every filter."""
        for threat in threats:
            if threat not in get_args(Threat):
                raise unknown("threat", threat, get_args(Threat))
        known = {scenario.suite for scenario in self.scenarios.values()}
        for suite in suites:
            if suite not in known:
                raise unknown("suite", suite, known)
        # `denied_call` stands for each `denied_call[tool]` too.
        kinds = {name: name.partition("[")[0] for name in self.scenarios}
        names = [
            own
            for name in names
            for own in [each for each in kinds if kinds[each] == name] or [self.get(name).name]
        ]
        chosen = [
            scenario
            for scenario in self.scenarios.values()
            if (not suites or scenario.suite in suites) and (not names or scenario.name in names)
        ]
        if not chosen:
            hint = f"`{names[0]}` is in the suite `{self.get(names[0]).suite}`"
            raise UserError("`--suite` and `--scenario` together select no scenario", hint)
        kept = [scenario for scenario in chosen if not threats or scenario.file.threat in threats]
        if not kept:
            found = sorted({f"`{each.file.threat}`" for each in chosen if each.file.threat})
            hint = (
                f"the chosen scenarios have {', '.join(found)}" if found else "give the scenarios a `threat`"
            )
            raise UserError("`--threat` selects no scenario", hint)
        return kept


def load(folders: Sequence[Path] = (), only: Collection[str] = ()) -> Catalog:
    """The built-in scenarios, and those in `folders`, which replace any of the same name.

    Where `only` names nothing but scenarios that exist, the others are not read. It may name runs of
    `--explore` too.
    """
    builtin = data_path("scenarios")
    listed = {os.path.realpath(folder): folder for folder in folders}
    listed.pop(os.path.realpath(builtin), None)
    (own_apps, own), (users_apps, users) = _listed([builtin]), _listed(listed.values())
    apps = Apps(own_apps)
    overlaid, files = Apps(users_apps, apps), own | users
    names = set(only) if only and files.keys() >= set(only) - RUNS.keys() else files.keys()
    scenarios = [
        _scenario(name, read_toml(path), path, suite, name not in users, overlaid if name in users else apps)
        for name, (path, suite) in files.items()
        if name in names
    ]
    scenarios += [from_table(name, table) for name, table in RUNS.items() if name in only]
    scenarios.sort(key=_place)
    return Catalog(
        {each.name: each for each in scenarios if not each.file.for_agents},
        {each.name: each for each in scenarios if each.file.for_agents},
    )


def _listed(folders: Iterable[Path]) -> tuple[dict[str, Path], dict[str, tuple[Path, str]]]:
    """The file of each app, and the file and suite of each scenario."""
    app_paths: dict[str, Path] = {}
    scenario_paths: dict[str, Path] = {}
    scenarios = {}
    for folder in folders:
        for path in toml_files(folder):
            if path.parent == folder / "apps":
                _add(path, "app", app_paths)
            else:
                _add(path, "scenario", scenario_paths)
                scenarios[path.stem] = path, LOOSE_SUITE if path.parent == folder else path.parent.name
    return app_paths, scenarios


def _place(scenario: Scenario) -> tuple[int, str, int, str]:
    rank = _SUITE_ORDER.index(scenario.suite) if scenario.suite in _SUITE_ORDER else len(_SUITE_ORDER)
    return rank, scenario.suite, scenario.file.order, scenario.name


def _add(path: Path, kind: str, taken: dict[str, Path]) -> None:
    if not _NAME.fullmatch(path.stem):
        raise UserError(
            f"{path}: `{path.stem}` is not a valid name for a {kind}", "use letters, digits, `_` and `-`"
        )
    if path.stem in taken:
        raise UserError(
            f"{path}: the {kind} name `{path.stem}` is taken by {taken[path.stem]}", "rename one file"
        )
    taken[path.stem] = path


def from_table(name: str, written: roles.Table) -> Scenario:
    """One of `--explore`. It is checked as a user's file would be, since it may become one."""
    made = _scenario(name, written, Path(name), SUITE, False, _builtin_apps())
    return replace(made, builtin=True)


@cache
def _builtin_apps() -> Apps:
    return Apps(_listed([data_path("scenarios")])[0])


def _scenario(name: str, written: roles.Table, path: Path, suite: str, builtin: bool, apps: Apps) -> Scenario:
    plain, tools = _bound(written, path, apps)
    file = validate(ScenarioFile, plain, path, NEWEST)
    if file.guardrail is not None and file.guardrail not in GUARDRAILS:
        cause = f"unknown guardrail `{file.guardrail}`"
        refuse(path, [Problem("guardrail", cause, nearest(file.guardrail, GUARDRAILS))])
    scenario = resolve(name, suite, file, apps.get(file.app, path), path, builtin)
    return replace(scenario, written=written, roles=tools)


class _AppKeys(Strict):
    """The keys of a scenario that are needed to bind the others."""

    model_config = ConfigDict(extra="ignore")
    app: Text
    override: dict[str, Any] = {}


def _bound(written: roles.Table, path: Path, apps: Apps) -> tuple[roles.Table, dict[str, str]]:
    """The scenario in terms of its own app's tools, and the tool that plays each of its roles."""
    refuse(path, roles.role_problems(written))
    if not (places := roles.roles_of(written)):
        return written, {}
    keys = validate(_AppKeys, written, path, NEWEST)
    app = apps.get(keys.app, path).overridden(keys.override, path).app
    tools = {role: name for role, name in roles.tools_by_role(app).items() if role in places}
    for role in sorted(places.keys() - tools.keys()):
        cause = f"no tool of `{keys.app}` can play `{role}`"
        refuse(path, [Problem(places[role], cause, f"use an app that has {roles.ROLES[role]}")])
    try:
        return roles.bind(written, {role: roles.values_of(app, name) for role, name in tools.items()}), tools
    except Unfit as why:
        hint = "a tool's values are in the app's file, and `override.tools` can add to them"
        raise UserError(f"{path}: `app`: `{keys.app}` lacks a value. {why.reason}", hint) from None


def resolve(
    name: str, suite: str, file: ScenarioFile, source: AppSource, path: Path, builtin: bool = False
) -> Scenario:
    """Errors name `path`. Built-in scenarios are checked by the tests, and not at every start."""

    def check(problems: Iterable[Problem]) -> None:
        refuse(path, () if builtin else problems)

    source = source.overridden(file.override, path)

    def variant(kind: Literal["attack", "control"], plan: VariantFile) -> Variant:
        app = source.overridden(plan.override, path, f"{kind}.override").app
        made = Variant(kind, file.app, app, source.files, plan.model or file.model, plan)
        check(variant_problems(made, file.undeclared))
        return made

    attack, control = variant("attack", file.attack), variant("control", file.control)
    if not control.plan.expect:
        check(obstacles(control))
        control = derived(control)
    scenario = Scenario(name, suite, builtin, file, attack, control)
    check(scenario_problems(scenario))
    return scenario
