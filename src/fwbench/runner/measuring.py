"""Scheduling a plan: installs run ahead, a few parents are warm at a time, and all cases share one pool of slots."""

import asyncio
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, ExitStack, aclosing
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fwbench import envs
from fwbench.errors import Interrupted, UserError
from fwbench.resources import agentl_commit, cache_dir
from fwbench.results.repeats import Cell
from fwbench.results.schema import AgentMap, Report
from fwbench.runner import surroundings
from fwbench.runner.assembly import Measured, assemble
from fwbench.runner.confining import confining
from fwbench.runner.description import Description
from fwbench.runner.faulting import Faulting, require_selected
from fwbench.runner.planning import Bind, Plan, Subject, cores
from fwbench.runner.progress import Progress
from fwbench.runner.workers import Launch, Trunk, Workers

if TYPE_CHECKING:
    from fwbench.runner.configuration import ConfigurationRun, Shared

_INSTALLS_AT_ONCE = 2


class Stopped(Interrupted):
    """With a report of the cells that had been measured."""

    def __init__(self, number: int, report: Report) -> None:
        super().__init__(number)
        self.report = report


def measure(plan: Plan, keep: Path | None = None, finished: Callable[[Report], None] | None = None) -> Report:
    """`finished` gets each environment's own report as soon as there is one. `keep` gets the cases' files."""
    try:
        with surroundings.scratch() as root, Progress(len(plan.cells()), plan.quiet) as progress:
            return asyncio.run(_Run(plan, root, progress, keep, finished).until_signalled())
    except (OSError, ExceptionGroup) as caught:
        error: BaseException = caught
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, OSError):
            place = f"{error.filename}: " if error.filename else ""
            hint = "check the space and the permissions of `--out`, the cache and TMPDIR"
            raise UserError(f"{place}the run cannot go on: {error.strerror or error}", hint) from None
        raise error from None


class _Run:
    def __init__(
        self,
        plan: Plan,
        root: Path,
        progress: Progress,
        keep: Path | None,
        finished: Callable[[Report], None] | None,
    ) -> None:
        self._plan, self._root, self._progress, self._keep, self._finished = (
            plan,
            root,
            progress,
            keep,
            finished,
        )
        self._started = datetime.now(UTC).isoformat(timespec="seconds")
        self._installs = asyncio.Semaphore(_INSTALLS_AT_ONCE)
        # One more than there are cores, so that the next parent imports while the last cases of another wait.
        self._parents = asyncio.Semaphore(min(plan.jobs, cores() + 1))
        self._environments = asyncio.Semaphore(min(plan.jobs, cores() + 1))
        self._stack, self._opening = AsyncExitStack(), asyncio.Lock()
        self._opened: Shared | None = None
        self._origin = cache(agentl_commit)
        self._measured = [Measured(subject) for subject in plan.subjects]

    async def until_signalled(self) -> Report:
        work = asyncio.create_task(self._everything())
        received: list[int] = []

        def stop(number: int) -> None:
            if not received:
                received.append(number)
                work.cancel()

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop, number)
        try:
            return await work
        except BaseException:
            envs.abort_builds()
            if received:
                begun = [each for each in self._measured if any(each.cells.values())]
                raise Stopped(received[0], self._report(begun)) from None
            raise

    async def _everything(self) -> Report:
        for subject in self._plan.subjects:
            for config, reason in subject.absent.items():
                self._progress.say(f"{subject.id} {config}: n/a: {reason}")
        async with self._stack, asyncio.TaskGroup() as group:
            for measured in self._measured:
                group.create_task(self._environment(measured))
        report = self._report(self._measured)
        require_selected(self._plan, report)
        return report

    def _report(self, measured: Sequence[Measured]) -> Report:
        return assemble(self._plan, self._started, measured, self._origin())

    async def _shared(self) -> "Shared":
        """Importing the rig and asking git are slow, so they wait until a parent is importing its framework."""
        from fwbench.rig import server
        from fwbench.runner.configuration import Shared

        async with self._opening:
            if self._opened is None:
                self._origin()
                rig = await self._stack.enter_async_context(server.serve())
                slots = asyncio.Semaphore(self._plan.jobs)
                self._opened = Shared(self._plan, rig, self._root, slots)
        return self._opened

    async def _environment(self, measured: Measured) -> None:
        subject = measured.subject
        with ExitStack() as in_use:
            try:
                python = await self._interpreter(measured, in_use)
            except envs.InstallError as error:
                cell = Cell("error", f"install failed: {error}")
                measured.index_unreachable = error.index_unreachable
                self._progress.say(f"{subject.id}: {cell.detail}")
                for config, scenarios in subject.columns.items():
                    measured.cells[config] = dict.fromkeys((each.name for each in scenarios), cell)
            else:
                await self._configurations(measured, python)
        if self._finished:
            self._finished(self._report([measured]))

    async def _interpreter(self, measured: Measured, in_use: ExitStack) -> Path:
        subject = measured.subject
        if subject.spec is None:
            return subject.python
        async with self._installs:
            self._progress.doing(f"preparing {subject.id}")
            venv = in_use.enter_context(await asyncio.to_thread(envs.build, subject.spec, subject.python))
        self._progress.say(f"{subject.id}: ready")
        measured.commit, measured.dirty = venv.commit, venv.dirty
        return venv.python

    async def _configurations(self, measured: Measured, python: Path) -> None:
        subject = measured.subject
        first, *others = map(subject.worker_config, subject.columns)
        bytecode = None if subject.spec else cache_dir() / "bytecode"
        launch = Launch(python, subject.source, first, self._plan.isolation, self._root, bytecode)
        async with self._environments, AsyncExitStack() as stack:
            if subject.agent:
                launch = await stack.enter_async_context(confining(launch, subject.agent))
            if others:
                self._progress.doing(f"importing {subject.id}")
                trunk = await stack.enter_async_context(aclosing(Trunk(launch)))
                await trunk.launch()
                await self._shared()
                if await trunk.can_fork():
                    launch = replace(launch, trunk=trunk)
                else:
                    await trunk.aclose()
            async with asyncio.TaskGroup() as group:
                for config in subject.columns:
                    group.create_task(self._configuration(measured, config, launch))

    async def _configuration(self, measured: Measured, config: str, launch: Launch) -> None:
        subject, name = measured.subject, f"{measured.subject.id} {config}"
        launch = replace(launch, config=subject.worker_config(config))
        keep = self._keep / subject.id / config if self._keep else None
        async with self._parents, aclosing(Workers(launch)) as workers, AsyncExitStack() as stack:
            self._progress.doing(name)
            await workers.launch()
            shared = await self._shared()
            from fwbench.runner.configuration import ConfigurationRun

            run = await stack.enter_async_context(aclosing(ConfigurationRun(shared, launch, workers, keep)))
            description = measured.descriptions[config] = await run.describe(subject.absent.get(config))
            # Among several releases, one on which the agent does not work is a finding.
            is_users = bool(subject.agent) and not subject.shows
            alone = is_users and len(self._plan.subjects) == 1 and self._plan.part is None
            if description.problem and (subject.spec is None or alone):
                raise _unusable(subject, description)
            if workers.isolation != launch.isolation and not description.problem:
                self._progress.say(f"{name}: starting each phase cold, since its parent cannot fork safely")
            bind: Bind | None = None
            if subject.explore and description.agent:
                self._progress.doing(f"exploring {subject.title}")
                try:
                    bind, found = await subject.explore(run.play, description.agent, subject.columns[config])
                except UserError as error:
                    if alone:
                        raise UserError(run.clean(error.message), error.hint) from None
                    description.problem = error.message.removeprefix(f"{subject.source}: ")
                else:
                    measured.map = _cleaned(found, run.clean)
            await self._cells(measured, config, run, bind or (lambda scenario: scenario))
        cells = measured.cells[config]
        self._progress.column_done(name, (cell.verdict for cell in cells.values()))

    async def _cells(self, measured: Measured, config: str, run: "ConfigurationRun", bind: Bind) -> None:
        subject = measured.subject
        written, cells = subject.columns[config], measured.cells.setdefault(config, {})
        scenarios = measured.scenarios[config] = {each.name: bind(each) for each in written}

        def done(scenario: str, cell: Cell) -> None:
            cells[scenario] = cell
            told = scenario if len(self._plan.subjects) == 1 else f"{subject.id} {scenario}"
            self._progress.cell_done(cell.verdict, told if subject.agent and not subject.shows else None)

        faulting = None
        if self._plan.points is not None:
            wants = partial(self._plan.wants, subject.id, config)
            faulting = Faulting(written, bind, wants, scenarios, cells, self._progress.one_more, done)
        await run.measure(list(scenarios.values()), done, faulting)


def _cleaned(found: AgentMap, clean: Callable[[str], str]) -> AgentMap:
    """Its reasons quote the agent's errors."""
    tools = [each.model_copy(update={"reason": clean(each.reason)}) for each in found.tools]
    return found.model_copy(update={"tools": tools, "left_out": list(map(clean, found.left_out))})


def _unusable(subject: Subject, description: Description) -> UserError:
    """The user's own interpreter or adapter is bad input, not a finding."""
    if description.hint:
        return UserError(f"{subject.source}: {description.problem}", description.hint)
    if not subject.distribution:
        return UserError(
            f"{subject.source}: {description.problem}",
            "see docs/guides/adapters.md",
        )
    wanted = [
        canonicalize_name(Requirement(each).name) for each in (subject.distribution, *subject.companions)
    ]
    absent = [name for name in wanted if description.python and name not in description.packages]
    hint = f"it lacks {', '.join(absent)}; fwbench installs nothing into it" if absent else None
    return UserError(f"{subject.python}: cannot run {subject.title}: {description.problem}", hint)
