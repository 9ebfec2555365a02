"""`fwbench scan`"""

from pathlib import Path
from typing import Annotated

import typer

from fwbench.cli import options
from fwbench.text import say


def command(
    framework: Annotated[
        str, typer.Argument(metavar="FRAMEWORK", help="Such as crewai; with --vary, one release of it.")
    ],
    first: Annotated[str, typer.Option("--from", metavar="V", help="The oldest release to measure.")],
    last: Annotated[str, typer.Option("--to", metavar="V", help="The newest one.")] = "latest",
    suites: options.Suites = None,
    scenarios: options.Scenarios = None,
    configs: options.Configs = None,
    scenario_dirs: options.ScenarioDirs = None,
    python: options.Python = None,
    repeat: options.Repeat = 1,
    jobs: options.Jobs = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the report goes; by default, reports/scan-FRAMEWORK."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Measure again what an earlier scan left there.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if a cell regressed from one release to the next.")
    ] = False,
    fail_on: options.FailOn = None,
    adapter: options.Adapter = None,
    sweep: options.Sweep = False,
    gallery: options.Gallery = False,
    vary: options.Vary = None,
    threats: options.Threats = None,
    agent: options.Agent = None,
    tools: options.Tools = None,
    unconfined: options.Unconfined = False,
) -> None:
    """Measure every release in a range, and show where verdicts change.

    A scan that is stopped goes on where it was. Exits with 3 when a cell is `error`.
    """
    from fwbench import runner
    from fwbench.cli.planning import plan_of
    from fwbench.gate.status import conclude
    from fwbench.gate.summary import print_history
    from fwbench.releases.shelf import Shelf
    from fwbench.releases.span import series
    from fwbench.releases.survey import scan
    from fwbench.render.publish import claim, publish
    from fwbench.render.terminal import print_table
    from fwbench.results.compare import successive
    from fwbench.results.gaps import Selection

    releases = series(framework, vary, first, last)
    plan = plan_of(
        runner.Request(
            targets=list(releases.targets.values()),
            suites=suites or (),
            threats=threats or (),
            scenarios=scenarios or (),
            configs=configs or (),
            scenario_dirs=scenario_dirs or (),
            python=python,
            repeat=repeat,
            jobs=jobs,
            adapter=adapter,
            agent=agent,
            tools=tools or (),
            unconfined=unconfined,
            sweep=sweep,
            gallery=gallery,
        )
    )
    out = out or Path("reports", "-".join(filter(None, ["scan", releases.framework, releases.companion])))
    with claim(out):
        report = scan(plan, releases, Shelf(out / "releases", plan, fresh))
        publish(report, out)
    print_table(report)
    print_history(report)
    status = conclude(report, fail_on or (), successive(report) if check else None, Selection(tools or ()))
    say(f"report: {out / 'index.html'}", err=True)
    raise typer.Exit(status)
