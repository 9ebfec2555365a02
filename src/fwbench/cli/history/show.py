"""`fwbench history show`"""

import datetime
import json
from typing import Annotated

import typer

from fwbench.cli import options
from fwbench.errors import UserError, nearest
from fwbench.text import say


def command(
    framework: Annotated[str, typer.Argument(metavar="FRAMEWORK", help="Such as `crewai`.")],
    configs: options.Configs = None,
    scenarios: options.Scenarios = None,
    as_json: options.Json = False,
    store: options.HistoryStore = None,
) -> None:
    """Show how much of a framework's history is known, and each release in which a verdict changed.

    With `--scenario`, it also lists the spans of releases that have one verdict.
    """
    from fwbench import envs
    from fwbench.releases import showing, stamps, storing

    known, folder = envs.load_matrix().framework(framework), storing.to_read(store)
    if not (path := storing.find(folder, framework)):
        hint = f"`fwbench history update {framework}` starts one"
        raise UserError(
            f"{folder}: there is no history of `{framework}`",
            hint if known.source == "index" else "it ships with fwbench, and has no published releases",
        )
    history = storing.load(path)
    lines = sorted(history.entries)
    for kind, wanted in (("config", [*map(envs.canonical, configs or ())]), ("scenario", scenarios or [])):
        present = {getattr(line, kind) for line in lines}
        for name in wanted:
            if name not in present:
                raise UserError(
                    f"the history of `{framework}` has no {kind} `{name}`", nearest(name, present)
                )
        lines = [line for line in lines if not wanted or getattr(line, kind) in wanted]

    view = showing.View(history, lines, stamps.stale(history, stamps.today(history)), datetime.date.today())
    if as_json:
        print(json.dumps(showing.data(view), indent=2))
    else:
        say(*showing.lines(view, spans=bool(scenarios)))
