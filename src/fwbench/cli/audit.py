"""`fwbench audit`"""

import datetime
import json
from pathlib import Path
from typing import Annotated

import typer

from fwbench.cli import options
from fwbench.errors import UserError
from fwbench.text import say


def command(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PATH]",
            help="A project's folder, by default this one; or a lock, pyproject.toml or a requirements file.",
        ),
    ] = None,
    interpreter: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Audit what this Python or virtualenv has installed.")
    ] = None,
    threats: options.Threats = None,
    details: Annotated[
        bool,
        typer.Option("--details", help="List every failure, with what was seen and the features that help."),
    ] = False,
    as_json: options.Json = False,
    store: options.HistoryStore = None,
) -> None:
    """Say which release to move to, and what that fixes and breaks. Needs no network.

    Exits with 1 when a later release fixes something, or else with 3 when part of the answer is missing.
    """
    from fwbench.audit import auditing, data, text
    from fwbench.audit.project import of_interpreter, of_path
    from fwbench.releases import storing

    if file and interpreter:
        raise UserError("give either a path or `--interpreter`", "for example, `fwbench audit uv.lock`")
    path = Path("/dev/stdin") if str(file) == "-" else file or Path()
    project = of_interpreter(interpreter) if interpreter else of_path(path)
    audit = auditing.audit(project, storing.to_read(store), threats or ())
    if as_json:
        print(json.dumps(data.data(audit, datetime.date.today()), indent=2))
    else:
        say(*text.lines(audit, datetime.date.today(), details, project.agents()))
    raise typer.Exit(audit.status)
