"""One `fwbench history update`: opens the histories, and shares the time among them."""

import datetime
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fwbench import envs, runner
from fwbench.envs.interpreters import minor_version
from fwbench.envs.kinds import KINDS
from fwbench.errors import UserError
from fwbench.releases import storing
from fwbench.releases.model import History, Line
from fwbench.releases.sampling import Bench
from fwbench.releases.stamps import builtin
from fwbench.releases.updating import Updater
from fwbench.render.wording import count
from fwbench.text import say

__all__ = ["Order", "update"]

_WORTH = ("new", "narrowing", "gap")


@dataclass(frozen=True)
class Order:
    frameworks: Sequence[str]
    store: Path
    request: runner.Request
    """The configurations, the scenarios, the Python and the number of jobs."""
    every: int
    minutes: float | None
    gap_minutes: float | None


def update(order: Order) -> None:
    began, matrix = time.monotonic(), envs.load_matrix()
    published = [name for name, each in matrix.frameworks.items() if KINDS[each.source].published]
    for name in order.frameworks:
        if not KINDS[matrix.framework(name).source].published:
            raise UserError(f"`{name}` has no releases on the package index", "leave it out")
    updaters = [_open(name, matrix, order) for name in dict.fromkeys(order.frameworks or published)]
    with storing.claim(order.store):
        for updater in updaters:
            updater.list_releases()
        for updater in updaters:
            say(f"{updater.history.framework} {updater.stamp()}", err=True)
        _work(updaters, order, began)
    for updater in updaters:
        history = updater.history
        measured = {version for line in history.entries for version, _ in history.measured(line)}
        changes = sum(len(history.changes(config)) for config in history.configs)
        say(
            f"{storing.path_of(order.store, history.framework)}: {len(measured)} of "
            f"{count(len(history.releases), 'release')} measured, {count(changes, 'change')}"
            + ("; there is more to do" if updater.next_job() else "")
        )


def _open(name: str, matrix: envs.Matrix, order: Order) -> Updater:
    today, request = datetime.datetime.now(datetime.UTC).date(), order.request
    path = storing.find(order.store, name)
    stored = storing.load(path) if path else None
    framework = matrix.frameworks[name]
    python = envs.find_python(request.python or (stored.python if stored else None), framework)
    history = stored or History(name, minor_version(python), today)
    if minor_version(python) != history.python:
        raise UserError(
            f"{path}: it was measured on Python {history.python}, and another Python could change verdicts",
            "leave out `--python`",
        )
    configs = [envs.canonical(each) for each in request.configs] or history.configs or ["reference"]
    envs.select(matrix, [name], (), configs, allow_absent=True)  # refuses an unknown feature
    lines = [
        Line(config, each.name) for config in configs for each in builtin().select((), request.scenarios)
    ]
    fixed = history.fixed or framework.newest.version
    bench = Bench(name, replace(request, python=str(python)), fixed, history.stamps)
    return Updater(history, framework, bench, lines, order.store, order.every, today)


def _work(updaters: Sequence[Updater], order: Order, began: float) -> None:
    """Of the jobs that are worth the most, that of the framework which has had the least time for gaps."""
    on_gaps = [0.0] * len(updaters)
    jobs = [updater.next_job() for updater in updaters]
    while order.minutes is None or time.monotonic() - began < order.minutes * 60:
        gaps = order.gap_minutes is None or sum(on_gaps) < order.gap_minutes * 60
        allowed = {place: job for place, job in enumerate(jobs) if job and (gaps or job.purpose != "gap")}
        if not allowed:
            return
        place = min(allowed, key=lambda each: (_WORTH.index(allowed[each].purpose), on_gaps[each]))
        job, updater, started = allowed[place], updaters[place], time.monotonic()
        outcome = updater.do(job)
        seconds = time.monotonic() - started
        say(f"{updater.history.framework} {outcome} ({job.purpose}, {seconds:.0f} s)", err=True)
        on_gaps[place] += seconds if job.purpose == "gap" else 0
        jobs[place] = updater.next_job()
