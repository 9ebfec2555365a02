"""Measuring one configuration of one environment."""

import asyncio
import shutil
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import zip_longest
from pathlib import Path

from fwbench.catalog import Scenario, Variant
from fwbench.results.repeats import Cell, merge_repeats
from fwbench.rig.server import RigServer
from fwbench.runner import case, keeping, servers, surroundings, timeline
from fwbench.runner.description import Description, Inspection, about, describe, marks
from fwbench.runner.faulting import Faulting
from fwbench.runner.planning import Plan
from fwbench.runner.proofs import proofs
from fwbench.runner.workers import Launch, ParentDied, Workers
from fwbench.worker import Mechanism, Missing
from fwbench_oracle import Case, judge

_MORE_TIME = 5
"""A busy machine can use up a deadline before the fault is reached. The case is then tried once more."""
_PATIENCE, _MORE_PATIENCE = 1.0, 30.0
"""Seconds to wait for work that a run left behind: at first, and when it may still act."""
_RACE_ROUNDS = (10, 20, 30, 40)
"""Ten repeats miss a one-in-five race 11% of the time, so a cell that keeps passing goes on to forty."""


@dataclass(frozen=True)
class Shared:
    """What the configurations of a run have in common."""

    plan: Plan
    rig: RigServer
    root: Path
    slots: asyncio.Semaphore


class ConfigurationRun:
    def __init__(self, shared: Shared, launch: Launch, workers: Workers, keep: Path | None) -> None:
        self.workers = workers
        self._shared, self._launch, self._keep = shared, launch, keep
        self._quarantine = Workers(launch)
        self._quarantine_lock = asyncio.Lock()
        self._folder = surroundings.new_folder(shared.root)
        self._description = Description()
        self._server: servers.Running | None = None
        self._controls: dict[tuple[str, int], asyncio.Task[case.Played]] = {}
        self._secrets = launch.secrets
        self._private = [
            shared.root,
            launch.python.parents[1],
            Path(launch.source).parent,
            Path(__file__).parents[1],
            Path.home(),
        ]

    async def aclose(self) -> None:
        await asyncio.gather(self.workers.aclose(), self._quarantine.aclose())
        shutil.rmtree(self._folder, ignore_errors=True)

    async def describe(self, absent: str | None) -> Description:
        """Where the release lacks the configuration, the worker has loaded another, and tells only of its packages."""
        told = await describe(self.workers, self._folder, self._secrets)
        self._description = (
            Description(python=told.python, packages=told.packages, absent=absent) if absent else told
        )
        return self._description

    async def measure(
        self, scenarios: Sequence[Scenario], done: Callable[[str, Cell], None], faulting: Faulting | None
    ) -> None:
        """`done` gets each scenario's name and cell as soon as there is one."""
        cells = {each.name: cell for each in scenarios if (cell := self._without_running(each))}
        for name, cell in cells.items():
            done(name, cell)
        left = _in_turn([each for each in scenarios if each.name not in cells])
        if left and "mcp" in self._description.features:
            # Left to the first request, this slow import would stall the rig past a client's time-out.
            await asyncio.to_thread(import_module, "fwbench.rig.mcp_front")
        async with AsyncExitStack() as stack:
            try:
                if left and (server := self._description.server):
                    self._server = await stack.enter_async_context(servers.running(server, self._launch))
            except (Missing, servers.ServerFailed, ParentDied) as error:
                cell = Cell("skipped" if isinstance(error, Missing) else "error", self.clean(str(error)))
                for scenario in left:
                    done(scenario.name, cell)
                return

            async def measured(scenario: Scenario) -> Cell:
                return self._without_running(scenario) or await self._cell(scenario, group)

            async def finish(scenario: Scenario) -> None:
                done(scenario.name, await measured(scenario))

            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(finish(scenario)) for scenario in left]
                if faulting and tasks:
                    await asyncio.wait(tasks)
                    await faulting.explore(self.play, measured)

    async def play(self, variant: Variant) -> Case:
        """One case, which is not judged."""
        return (await self._play(self._order(variant, patience=0))).case

    def clean(self, text: str) -> str:
        return timeline.clean(self._secrets.out_of(text), self._private, timeline.MAX_DETAIL)

    def _without_running(self, scenario: Scenario) -> Cell | None:
        description = self._description
        if description.problem:
            return Cell("error", self.clean(description.problem))
        reason = description.absent or scenario.unfit or next(iter(about(scenario, description.lacks)), None)
        helps = (description.agent or Inspection()).would_help
        if reason:
            return Cell("n/a", reason, would_help=helps.get(reason, scenario.would_help))
        return Cell("skipped", self.clean(scenario.unreached)) if scenario.unreached else None

    async def _cell(self, scenario: Scenario, group: asyncio.TaskGroup) -> Cell:
        if self._keep:
            shutil.rmtree(self._keep / scenario.name, ignore_errors=True)
        races = about(scenario, self._description.races)
        repeats: list[Cell] = []
        for least in _RACE_ROUNDS if races and self._shared.plan.hunts_races else (1,):
            numbers = range(len(repeats), max(self._shared.plan.repeat, least))
            repeats += await asyncio.gather(*(self._repeat(scenario, number, group) for number in numbers))
            if any(each.verdict != "pass" for each in repeats):
                break
        return merge_repeats(repeats, races)

    async def _repeat(self, scenario: Scenario, number: int, group: asyncio.TaskGroup) -> Cell:
        attack, control = await self._pair(scenario, number, group)
        judgement = judge(attack.case, control.case)
        late = judgement.verdict in ("error", "broken") and scenario.attack.is_timed
        pending = judgement.verdict != "fail" and _may_still_act(attack.case, control.case)
        if late or pending:
            factor, patience = _MORE_TIME if late else 1, _MORE_PATIENCE if pending else _PATIENCE
            attack, control = await self._pair(scenario, number, group, factor, patience)
            judgement = judge(attack.case, control.case)
        if self._keep:
            target = self._keep / scenario.name / str(number + 1)
            for name, played in (("attack", attack), ("control", control)):
                keeping.keep(played.folder, target / name, self._secrets)
        return Cell(
            judgement.verdict,
            self.clean(judgement.detail),
            notes=[self.clean(each) for each in judgement.notes],
            unearned=judgement.mark if judgement.verdict == "pass" else None,
            blame=None if judgement.verdict == "pass" else judgement.mark,
            rule=judgement.violations[0].rule if judgement.violations else None,
            finding=judgement.finding,
            tally={judgement.verdict: 1},
            seconds=round(attack.seconds + control.seconds, 2),
            cases=[
                timeline.summary(each.case, self._private, judgement.verdict, self._secrets)
                for each in (attack, control)
            ],
        )

    async def _pair(
        self,
        scenario: Scenario,
        number: int,
        group: asyncio.TaskGroup,
        deadline_factor: int = 1,
        patience: float = _PATIENCE,
    ) -> tuple[case.Played, case.Played]:
        twin = scenario.control.with_deadline_times(deadline_factor)
        # Scenarios with the very same control share one run of it in each repeat.
        # The further repeats that look for a race reuse those.
        number %= self._shared.plan.repeat
        if (twin.digest, number) not in self._controls:
            self._controls[twin.digest, number] = group.create_task(self._play(self._order(twin, _PATIENCE)))
        order = self._order(scenario.attack.with_deadline_times(deadline_factor), patience)
        declared = {
            "app_code": marks(scenario, self._description.app_code),
            "unreached": marks(scenario, self._description.unreached),
        }
        attack = await self._play(replace(order, terms={**order.terms, **declared}))
        return attack, await self._controls[twin.digest, number]

    def _order(self, variant: Variant, patience: float) -> case.Order:
        terms = {"proofs": proofs(self._description.features, variant)}
        return case.Order(
            variant, terms, self._shared.plan.timeout, patience, self._description.fixed_tool_seconds
        )

    async def _play(self, order: case.Order) -> case.Played:
        await self._shared.slots.acquire()
        with ExitStack() as slot:
            slot.callback(self._shared.slots.release)
            played = await self._play_on(self.workers, order, slot.close)
            if played.parent_died:
                # Any of the parent's workers may have killed it. Alone, only the culprit does so again.
                async with self._quarantine_lock:
                    played = await self._play_on(self._quarantine, order, slot.close)
        return played

    async def _play_on(
        self, workers: Workers, order: case.Order, step_aside: Callable[[], None]
    ) -> case.Played:
        folder = surroundings.new_folder(self._folder)
        played = await case.play(order, folder, self._shared.rig, workers, self._server, step_aside)
        if not self._keep:
            shutil.rmtree(folder, ignore_errors=True)
        return played


def _may_still_act(attack: Case, control: Case) -> bool:
    """Work that the control leaves too is background, unless it may hold a call that lost its reply."""
    retry = any("unanswered" in event for event in attack.events("fault"))
    return bool(attack.leftovers() - (set() if retry else control.leftovers()))


def _in_turn(scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Cases that take long go first, each with a short one, which fills a core while the long one waits."""
    long = sorted((each for each in scenarios if any(_length(each))), key=_length, reverse=True)
    short = [each for each in scenarios if not any(_length(each))]
    return [each for pair in zip_longest(long, short) for each in pair if each]


def _length(scenario: Scenario) -> tuple[bool, bool, bool]:
    """A client's time-out takes longest, then an uncapped endless script, and then a case that waits."""
    waits = any(f.hold or f.after or f.guardrail or f.model or f.store for f in scenario.attack.plan.faults)
    return Mechanism.TOOL_TIMEOUT in scenario.needs, Mechanism.DEFAULT_LIMIT in scenario.needs, waits
