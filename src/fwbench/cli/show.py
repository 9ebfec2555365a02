"""`fwbench show`"""

from typing import Annotated

import typer

from fwbench.cli import options
from fwbench.text import say


def command(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO")], scenario_dirs: options.ScenarioDirs = None
) -> None:
    """Show what a scenario does and expects."""
    from fwbench import catalog
    from fwbench.catalog.describe import describe

    say(*describe(catalog.load(scenario_dirs or ()).whole.get(scenario)).split("\n"))
