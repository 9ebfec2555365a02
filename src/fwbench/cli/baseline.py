"""`fwbench baseline`"""

from pathlib import Path
from typing import Annotated

import typer

from fwbench.text import say


def command(
    report: Annotated[
        Path, typer.Argument(metavar="REPORT", help="A report, or a folder with a report.json.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder of the baseline.")] = Path("reports"),
    replace: Annotated[bool, typer.Option("--replace", help="Drop the cells that the report lacks.")] = False,
) -> None:
    """Record a report as the baseline.

    Updates baseline.json and the table in README.md. A report is refused if it has an `error` cell, is of an
    interrupted run, or left a tool of your agent untested.
    """
    from fwbench.envs import load_matrix
    from fwbench.gate.baseline import BASELINE, record
    from fwbench.render.wording import totals

    recorded = record(report, out, replace, list(load_matrix().frameworks))
    say(f"{out / BASELINE}: {totals(recorded)}")
