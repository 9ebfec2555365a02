"""Playing one case: its ledger, its place on the rig, and its steps."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fwbench.catalog import Variant
from fwbench.catalog.contract import contract
from fwbench.rig.ledger import FILE_NAME, Ledger
from fwbench.rig.server import RigServer
from fwbench.rig.stage import Stage
from fwbench.runner.driver import Driver
from fwbench.runner.processes import Processes
from fwbench.runner.servers import Running
from fwbench.runner.surroundings import new_folder
from fwbench.runner.workers import ParentDied, Workers
from fwbench_oracle import Case


@dataclass(frozen=True)
class Order:
    """A case to play."""

    variant: Variant
    terms: Mapping[str, Any]
    """What the configuration adds to the variant's contract."""
    timeout: float
    """Seconds for each phase."""
    patience: float
    """Seconds that a worker waits for the work that its run left behind."""
    fixed_tool_seconds: float | None = None


@dataclass(frozen=True)
class Played:
    case: Case
    folder: Path
    parent_died: bool
    seconds: float


async def play(
    order: Order,
    folder: Path,
    rig: RigServer,
    workers: Workers,
    server: Running | None,
    step_aside: Callable[[], None] = lambda: None,
) -> Played:
    variant, state = order.variant, folder / "state"
    began = time.monotonic()
    state.mkdir()
    # The ledger holds the expectations, so it joins the case's other files only when no worker is left.
    apart = new_folder(folder.parent)
    ledger = Ledger(apart, {**contract(variant), **order.terms})
    stage = Stage(variant, ledger, state, server.pid if server else None)
    stage.world.fixed_tool_seconds, stage.world.step_aside = order.fixed_tool_seconds or 0, step_aside
    parent_died = False
    try:
        with rig.host(stage) as url:
            brief = {
                "app": {
                    **variant.app.for_adapter(),
                    "name": variant.app_name,
                    "files": variant.files,
                    "way": variant.way.brief if variant.way else {},
                    "cancellable": any(step.do == "cancel" for step in variant.plan.steps),
                },
                "rig": url,
                "state": str(state),
                "server": server.address if server else None,
                "patience": order.patience,
                "report_writes": any(fault.store for fault in variant.plan.faults),
            }
            async with Processes(stage, workers, folder, brief, order.timeout) as processes:
                await Driver(variant, stage, processes).play()
    except ParentDied as error:
        ledger.record("trouble", text=str(error))
        parent_died = True
    finally:
        await stage.close()
        ledger.close()
    if ledger.failure:
        raise ledger.failure
    (apart / FILE_NAME).rename(folder / FILE_NAME)
    apart.rmdir()
    return Played(ledger.case, folder, parent_died, time.monotonic() - began)
