"""`fwbench history update`"""

from pathlib import Path
from typing import Annotated

import typer

from fwbench.cli import options


def command(
    frameworks: Annotated[
        list[str] | None, typer.Argument(metavar="[FRAMEWORK]...", help="By default, all that have releases.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0, metavar="N", help="Begin nothing after N minutes.")
    ] = None,
    gap_minutes: Annotated[
        float | None,
        typer.Option(min=0, metavar="N", help="Finish new releases and changes, and give gaps N minutes."),
    ] = None,
    every: Annotated[
        int, typer.Option(min=1, metavar="N", help="Stop once every Nth release is measured whole.")
    ] = 1,
    store: Annotated[
        Path,
        typer.Option(metavar="DIR", help="The history's folder; a missing file starts as the packaged one."),
    ] = Path("reports/history"),
    configs: options.Configs = None,
    scenarios: options.Scenarios = None,
    python: Annotated[
        str | None, typer.Option(metavar="X", help="A version or a path; by default, the history's own.")
    ] = None,
    jobs: options.Jobs = None,
) -> None:
    """Measure what the history lacks: new releases, then the releases inside a change, then gaps.

    It first runs every scenario on one fixed release, to learn which verdicts are stale.
    It saves after each release, so it can be stopped, and goes on where it was.
    """
    from fwbench import runner
    from fwbench.releases.scheduling import Order, update

    request = runner.Request(configs=configs or (), scenarios=scenarios or (), python=python, jobs=jobs)
    update(Order(frameworks or (), store, request, every, minutes, gap_minutes))
