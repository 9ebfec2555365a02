"""`fwbench run`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fwbench.cli import options
from fwbench.errors import UserError
from fwbench.text import say

if TYPE_CHECKING:
    from fwbench.results.schema import Report
    from fwbench.runner.output import Output


def command(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TARGET]...", help="langgraph, langgraph==1.2.11, langgraph==latest or langgraph@PATH."
        ),
    ] = None,
    tags: options.Tags = None,
    envs: options.Envs = None,
    suites: options.Suites = None,
    scenarios: options.Scenarios = None,
    configs: options.Configs = None,
    scenario_dirs: options.ScenarioDirs = None,
    adapter: options.Adapter = None,
    interpreter: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Run `--adapter` in this existing environment.")
    ] = None,
    python: options.Python = None,
    repeat: options.Repeat = 1,
    jobs: options.Jobs = None,
    isolation: options.Isolation = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, metavar="SECONDS", help="The time limit of each phase.")
    ] = 120,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = Path("reports/latest"),
    keep: Annotated[bool, typer.Option("--keep", help="Keep each case's ledger, state and output.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if a cell of the baseline regressed.")
    ] = False,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check against this report; implies --check.")
    ] = None,
    fail_on: options.FailOn = None,
    sweep: options.Sweep = False,
    gallery: options.Gallery = False,
    explore: options.Explore = False,
    threats: options.Threats = None,
    agent: options.Agent = None,
    tools: options.Tools = None,
    unconfined: options.Unconfined = False,
    summary: options.Summary = None,
) -> None:
    """Measure frameworks and write a report.

    Without a target, the matrix's `default` tag runs. Filters can be repeated. Exits with 0 when everything
    was measured, 1 for a regression or a verdict of `--fail-on`, 2 for bad input, 3 when a cell is `error` or
    a gate finds something untested, 4 when fwbench itself crashed.
    """
    from fwbench import runner
    from fwbench.cli.planning import plan_of
    from fwbench.render.publish import claim, get_ready, publish
    from fwbench.runner.output import Output
    from fwbench.runner.planning import typed

    request = runner.Request(
        targets=targets or (),
        tags=tags or (),
        envs=envs or (),
        configs=configs or (),
        suites=suites or (),
        threats=threats or (),
        scenarios=scenarios or (),
        scenario_dirs=scenario_dirs or (),
        python=python,
        repeat=repeat,
        jobs=jobs,
        isolation=isolation,
        timeout=timeout,
        adapter=adapter,
        agent=agent,
        tools=tools or (),
        unconfined=unconfined,
        interpreter=interpreter,
        sweep=sweep,
        gallery=gallery,
        explore=explore,
    )
    plan = plan_of(request)
    recorded = None
    if check or baseline:
        from fwbench.gate.baseline import load_baseline, record_command, require_apart
        from fwbench.gate.check import held_to, require_overlap

        if agent and baseline is None:
            hint = "record a run with `fwbench baseline reports/latest`, then add `--baseline reports/baseline.json`"
            raise UserError("`--check` uses the packaged baseline, which does not know your agent", hint)
        recorded = load_baseline(baseline)
        require_apart(baseline, out)
        require_overlap(plan, recorded)
    if summary:
        from fwbench.cli.comparing import require_other

        require_other(summary, [out / "report.json", *filter(None, [baseline])])
    with claim(out):
        output = Output(out)
        get_ready([each.framework for each in plan.subjects if not each.agent])
        report = None
        try:
            report = runner.measure(plan, output.cases if keep else None, output.add_environment)
            comparison = held_to(recorded, report, plan, request) if recorded else None
        except runner.Stopped as stopped:
            # With a report, it was stopped while it measured the changed cells again.
            _leave(report or stopped.report, output, summary)
            raise
        if comparison:
            comparison = replace(comparison, record_command=record_command(out, baseline))
            report = comparison.new
            output.replace_environments(report)
        publish(report, out)
        output.remove_interrupted()
        from fwbench.cli.comparing import finish, write_junit
        from fwbench.gate.check import selection_of

        selection = selection_of(request)
        if comparison or fail_on:
            write_junit(out, report, comparison, fail_on or (), selection)
    from fwbench.render import explored
    from fwbench.render.terminal import print_table

    print_table(report)
    for line in explored.lines(report, out, typed(request, plan)):
        say(line)
    if comparison:
        say("")
    status = finish(report, comparison, fail_on or (), summary, selection, typed=typed(request, plan))
    say(f"report: {out / 'index.html'}", err=True)
    raise typer.Exit(status)


def _leave(report: "Report", output: "Output", summary: Path | None) -> None:
    """Keep what an interrupted run had measured."""
    from fwbench.cli.comparing import finish
    from fwbench.render.terminal import print_table

    if all(result.verdict == "n/a" for result in report.results):
        return
    report = report.model_copy(update={"run": report.run.model_copy(update={"interrupted": True})})
    folder = output.add_interrupted(report)
    print_table(report)
    finish(report, None, (), summary)
    say(f"report of what was measured: {folder / 'index.html'}", err=True)
