"""Finds the verb on the command line, and runs it."""

import importlib
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from fwbench import __version__

_VERBS = (
    *("init", "audit", "run", "list", "show", "judge", "merge"),
    *("diff", "scan", "bisect", "check", "baseline", "recall", "history", "shards"),
    *("site", "schema", "lock", "cache"),
)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"fwbench {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure which guardrails of agent frameworks hold, and in which release that changed."""


def _add(app: typer.Typer, package: str, verb: str) -> None:
    """A verb is a module with a `command`, or a package with `VERBS` of its own."""
    module = importlib.import_module(f"{package}.{verb}")
    if hasattr(module, "VERBS"):
        group = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help=module.HELP)
        for each in module.VERBS:
            _add(group, module.__name__, each)
        app.add_typer(group, name=verb)
    else:
        app.command(verb)(module.command)


def application(verbs: Sequence[str] = _VERBS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    app.callback()(_root)
    for verb in verbs:
        _add(app, "fwbench.cli", verb)
    return app


def dispatch() -> int:
    """The verb's exit status."""
    app = application([verb for verb in _VERBS if verb in sys.argv[1:2]] or _VERBS)
    try:
        app(prog_name="fwbench")
    except SystemExit as stop:
        # Typer turns some exceptions into status 1, which only a verb may give: it means a regression.
        if stop.code not in (0, 2) and not isinstance(stop.__context__, typer.Exit):
            raise RuntimeError(f"an exit that no verb asked for: {stop.code}") from stop
        return int(stop.code or 0)
    return 0
