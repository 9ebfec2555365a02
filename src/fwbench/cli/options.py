"""Options that several verbs share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer


class Unwanted(StrEnum):
    """A verdict, or a kind of `pass` that is not to be relied on."""

    FAIL = "fail"
    BROKEN = "broken"
    FLAKY = "flaky"
    NOT_APPLICABLE = "n/a"
    SKIPPED = "skipped"
    ERROR = "error"
    RACE = "race"
    UNEARNED = "unearned"


FailOn = Annotated[
    list[Unwanted] | None,
    typer.Option(
        "--fail-on", metavar="VERDICT", help=f"Exit with 1 if a cell has it: {', '.join(Unwanted)}."
    ),
]
Adapter = Annotated[
    str | None,
    typer.Option("--adapter", metavar="NAME|FILE", help="A framework's adapter, or your own adapter file."),
]
Agent = Annotated[
    Path | None,
    typer.Option("--agent", metavar="FILE", help="Your own agent, as `fwbench init` described it."),
]
Tools = Annotated[
    list[str] | None, typer.Option("--tool", metavar="NAME", help="Only this tool of your own agent.")
]
Unconfined = Annotated[
    bool,
    typer.Option(
        "--unconfined", help="Run your agent though the kernel cannot confine it. For use in a container."
    ),
]
Sweep = Annotated[
    bool, typer.Option("--sweep", help="Run a short list of configurations that has every pair of features.")
]
Gallery = Annotated[
    bool, typer.Option("--gallery", help="Run the gallery's apps; without a target, on the newest pins.")
]
Explore = Annotated[
    bool,
    typer.Option("--explore", help="Put one fault at every point of a few runs, in place of the scenarios."),
]
Vary = Annotated[
    str | None,
    typer.Option("--vary", metavar="PACKAGE", help="Move this companion, while the framework stands still."),
]
Partial = Annotated[bool, typer.Option("--partial", help="Allow cells of the old report to be absent.")]
Summary = Annotated[
    Path | None, typer.Option("--summary", metavar="FILE", help="Also write the result as Markdown.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
HistoryStore = Annotated[
    Path | None, typer.Option("--store", metavar="DIR", help="A history that comes before the packaged one.")
]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Environments with this tag.")]
Envs = Annotated[list[str] | None, typer.Option("--env", metavar="ID", help="An environment of the matrix.")]
Configs = Annotated[
    list[str] | None, typer.Option("--config", metavar="NAME", help="Only this configuration.")
]
Suites = Annotated[list[str] | None, typer.Option("--suite", metavar="NAME", help="Only this suite.")]
Threats = Annotated[
    list[str] | None,
    typer.Option("--threat", metavar="NAME", help="Only this threat: accident, model, client or store."),
]
Scenarios = Annotated[
    list[str] | None, typer.Option("--scenario", metavar="NAME", help="Only this scenario.")
]
ScenarioDirs = Annotated[
    list[Path] | None,
    typer.Option("--scenarios", metavar="DIR", help="Load more scenarios and apps from here."),
]
Python = Annotated[
    str | None,
    typer.Option("--python", metavar="X", help="A version or a path; by default, the running interpreter."),
]
Repeat = Annotated[
    int, typer.Option("--repeat", min=1, max=1000, metavar="N", help="Measure each cell N times.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", min=1, max=256, metavar="N", help="Cases at once; by default, 3 for each core."),
]
Isolation = Annotated[
    Literal["fork", "cold"] | None,
    typer.Option(
        "--isolation", help="Fork each phase from a warm parent (the default on Linux), or start it cold."
    ),
]
