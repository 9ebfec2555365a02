"""Planning a run of the gallery. Each app is planned as a user's agent is, and named as a configuration."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fwbench import catalog, envs
from fwbench.catalog.loading import Catalog
from fwbench.catalog.runs import RUNS
from fwbench.envs import fixes, gallery, packages
from fwbench.envs.gallery import PREFIX, GalleryApp
from fwbench.errors import UserError, nearest
from fwbench.own import binding, planning
from fwbench.own.agent_file import load_agent_file
from fwbench.results.table import kind_of, tool_of
from fwbench.runner.planning import Plan, Request, Subject, adapter_package, stored_target, with_subjects


def plan(request: Request) -> Plan:
    others = {
        "--agent": request.agent,
        "--adapter": request.adapter,
        "--interpreter": request.interpreter,
        "--sweep": request.sweep,
    }
    if clash := next((option for option, value in others.items() if value), None):
        raise UserError(f"`{clash}` does not go with the gallery", "leave one of them out")
    matrix = envs.load_matrix()
    chosen = _chosen(matrix, request)
    known = catalog.load(request.scenario_dirs).whole
    for framework in {specs[0].framework for _, specs in chosen}:
        fixes.check(framework, known.scenarios)
    if request.explore:
        known = Catalog({**known.scenarios, **catalog.load((), RUNS).scenarios})
    known.select(request.suites, list(map(kind_of, request.scenarios)), request.threats)
    subjects = [each for app, releases in chosen for each in _subjects(matrix, app, releases, known, request)]
    if not subjects:
        raise UserError("no selected scenario fits a selected app of the gallery", "see `fwbench list`")
    releases = list(dict.fromkeys(each.target for _, specs in chosen for each in specs))
    subjects.sort(key=lambda each: releases.index(each.spec.target if each.spec else ""))
    order = list(known.scenarios)
    cells = {cell.name: cell for each in subjects for cells in each.columns.values() for cell in cells}
    return with_subjects(
        request, subjects, sorted(cells.values(), key=lambda c: order.index(kind_of(c.name)))
    )


def _chosen(matrix: envs.Matrix, request: Request) -> list[tuple[GalleryApp, list[envs.Spec]]]:
    """Each app that one of the selected releases can run, with all the selected releases of its framework."""
    named = [each for each in request.configs if each.startswith(PREFIX)]
    is_given = request.targets or request.tags or request.envs
    targets = request.targets if is_given else gallery.newest_pins(matrix)
    releases: dict[str, list[envs.Spec]] = {}
    for spec in envs.select(matrix, targets, request.tags, ["reference"], request.envs):
        releases.setdefault(spec.framework, []).append(spec)
    apps = [(app, specs) for name, specs in releases.items() for app in gallery.apps(name)]
    for name in set(named) - {app.config for app, _ in apps}:
        raise UserError(
            f"the gallery of the selected frameworks has no `{name}`",
            nearest(name, [app.config for app, _ in apps]),
        )
    chosen = [(app, specs) for app, specs in apps if not named or app.config in named]
    runnable = [
        (app, specs)
        for app, specs in chosen
        if not all(packages.lacking(matrix, s, app.requires) for s in specs)
    ]
    for app, specs in chosen:
        if named and app.config not in [each.config for each, _ in runnable]:
            reason = packages.lacking(matrix, specs[-1], app.requires)
            raise UserError(f"`{app.config}` cannot run on `{specs[-1].target}`. {reason}")
    if not runnable:
        raise UserError("the gallery has no app for the selected releases", "`fwbench list` shows the apps")
    return runnable


def _subjects(
    matrix: envs.Matrix, app: GalleryApp, releases: Sequence[envs.Spec], known: Catalog, request: Request
) -> Iterator[Subject]:
    """A scenario that no tool of the app fits gets no cell."""
    agent = load_agent_file(app.file)
    cells = [
        cell
        for cell in binding.cells(known, agent, app.file).select(request.suites, (), request.threats)
        if not cell.unfit
        if not request.scenarios or {cell.name, kind_of(cell.name)} & set(request.scenarios)
        if not request.tools or tool_of(cell.name) in request.tools
    ]
    for release in releases if cells else ():
        subject = Subject(
            id=f"{release.id}-{app.config}",
            framework=release.framework,
            title=release.title,
            distribution=release.distribution,
            target=stored_target(release),
            source=str(app.file),
            python=envs.find_python(request.python, matrix.frameworks[release.framework]),
            columns={app.config: cells},
            spec=replace(release, tags=()),
        )
        if reason := packages.lacking(matrix, release, app.requires):
            absent = {app.config: envs.Configuration((), reason, False)}
            yield replace(subject, source=adapter_package(release.framework), configurations=absent)
        else:
            yield replace(
                subject,
                spec=replace(gallery.environment(matrix, release, app), tags=()),
                configurations={app.config: envs.Configuration((), None, False)},
                agent=planning.settings_of(agent, app.file, request) | {"alone": True},
                explore=planning.explorer_of(agent, app.file, request),
                shows=app.sentence,
            )
