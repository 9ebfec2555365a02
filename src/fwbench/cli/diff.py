"""`fwbench diff`"""

import shlex
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fwbench.cli import options
from fwbench.errors import UserError, unknown
from fwbench.text import say

if TYPE_CHECKING:
    from fwbench.results.compare import Comparison, Required
    from fwbench.results.schema import Report, Result
    from fwbench.results.table import Typed
    from fwbench.runner import Request


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A report, or a target such as crewai==1.8.1.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Another report, or another target.")],
    suites: options.Suites = None,
    scenarios: options.Scenarios = None,
    configs: options.Configs = None,
    scenario_dirs: options.ScenarioDirs = None,
    python: options.Python = None,
    repeat: options.Repeat = 1,
    jobs: options.Jobs = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Write a report of both targets here; with --explore, reports/diff."
        ),
    ] = None,
    summary: options.Summary = None,
    partial: options.Partial = False,
    fail_on: options.FailOn = None,
    adapter: options.Adapter = None,
    sweep: options.Sweep = False,
    gallery: options.Gallery = False,
    explore: options.Explore = False,
    threats: options.Threats = None,
    agent: options.Agent = None,
    tools: options.Tools = None,
    unconfined: options.Unconfined = False,
) -> None:
    """Show what changes between two releases, or two reports.

    Exits with 1 when a cell regressed or is missing, or else with 3 when a cell is `error` or something was not
    tested. `--fail-on` looks at NEW.
    """
    from fwbench.cli.comparing import finish, require_other
    from fwbench.gate.baseline import record_command
    from fwbench.gate.check import selection_of
    from fwbench.render import explored
    from fwbench.results.compare import Required
    from fwbench.runner import Request

    request = Request(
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
        explore=explore,
    )
    required = None if partial else Required(same_release=False)
    typed, selection = None, selection_of(request)
    if not (_is_report(old) or _is_report(new)):
        out = out or (Path("reports/diff") if explore else None)
        comparison, typed = _targets(old, new, request, required, out, fail_on or ())
    elif any("==" in each or "@" in each for each in (old, new) if not _is_report(each)):
        target, report = sorted((old, new), key=_is_report)
        own = [*(["--agent", str(agent)] if agent else []), *(["--unconfined"] if unconfined else [])]
        command = shlex.join(["fwbench", "run", target, "--baseline", report, *own])
        hint = f"to compare a target with a report: `{command}`"
        raise UserError("give two reports or two targets, not one of each", hint)
    elif any(
        [scenario_dirs, python, repeat != 1, jobs, out, adapter, agent, unconfined, sweep, gallery, explore]
    ):
        names = (
            "`--scenarios`, `--python`, `--repeat`, `--jobs`, `--adapter`, `--agent`, `--unconfined`, "
            "`--sweep`, `--gallery`, `--explore` and `--out`"
        )
        raise UserError(f"{names} can be used with two targets, but not with two reports")
    else:
        require_other(summary, [Path(old), Path(new)])
        comparison = _reports(Path(old), Path(new), request, required)
        comparison = replace(comparison, record_command=record_command(Path(new), Path(old)))
        selection = replace(selection, every_scenario=False)
    status = finish(comparison.new, comparison, fail_on or (), summary, selection, in_full=True, typed=typed)
    for line in explored.lines(comparison.new, out, typed) if out and typed else ():
        say(line)
    raise typer.Exit(status)


def _is_report(argument: str) -> bool:
    # A folder without a report may be the framework's own source, named like its target.
    if Path(argument).is_file() or Path(argument, "report.json").is_file():
        return True
    return "@" not in argument and ("/" in argument or argument.endswith(".json"))


def _reports(old: Path, new: Path, request: "Request", required: "Required | None") -> "Comparison":
    from fwbench.results import store
    from fwbench.results.compare import compare, counterpart

    before, after = _filtered([store.load(old), store.load(new)], request)
    comparison = compare(before, after, counterpart, required)
    if comparison.disjoint:
        raise UserError(
            f"{old} and {new} have no cell in common",
            "they need a framework, a configuration and a scenario in common",
        )
    return comparison


def _filtered(reports: "list[Report]", request: "Request") -> "list[Report]":
    from fwbench.envs import canonical
    from fwbench.results.table import kind_of, tool_of, with_results

    results = [result for report in reports for result in report.results]
    suites = {each.name: each.suite for report in reports for each in report.scenarios}
    threats = {each.name: each.threat for report in reports for each in report.scenarios if each.threat}

    def scenario(result: "Result") -> str:
        return kind if (kind := kind_of(result.scenario)) in request.scenarios else result.scenario

    for kind, wanted, of in (
        ("suite", request.suites, lambda result: suites.get(result.scenario, "other")),
        ("threat", request.threats, lambda result: threats.get(result.scenario, "unstated")),
        ("scenario", request.scenarios, scenario),
        ("tool", request.tools, lambda result: tool_of(result.scenario)),
        ("configuration", list(map(canonical, request.configs)), lambda result: canonical(result.config)),
    ):
        known = set(map(of, results))
        for name in wanted:
            if name not in known:
                raise unknown(kind, name, known)
        if wanted:
            reports = [with_results(each, [r for r in each.results if of(r) in wanted]) for each in reports]
    return reports


def _targets(
    old: str,
    new: str,
    request: "Request",
    required: "Required | None",
    out: Path | None,
    fail_on: Collection[str],
) -> "tuple[Comparison, Typed]":
    from fwbench import runner
    from fwbench.cli.comparing import write_junit
    from fwbench.cli.planning import plan_of
    from fwbench.gate.check import selection_of
    from fwbench.gate.rerun import settle
    from fwbench.releases.span import one_release
    from fwbench.render.publish import claim, publish
    from fwbench.results.compare import compare
    from fwbench.results.table import with_results
    from fwbench.runner.planning import typed

    first, second = one_release(old), one_release(new)
    if first.id == second.id:
        raise UserError(f"`{old}` and `{new}` are the same release")
    # One plan, so that `--sweep` gives both sides one list. A side may have several environments.
    plan = plan_of(replace(request, targets=[first.target, second.target]))
    sides = [
        {each.id for each in plan.subjects if each.spec and each.spec.target == side.target}
        for side in (first, second)
    ]
    if not all(sides):
        raise UserError(f"`{old}` and `{new}` have no selected configuration in common")

    def compared(report: "Report") -> "Comparison":
        before, after = (
            with_results(report, [r for r in report.results if r.environment in ids]) for ids in sides
        )
        return compare(before, after, lambda column, candidates: next(iter(candidates), None), required)

    with claim(out) if out else nullcontext():
        report = settle(runner.measure(plan), plan, compared, both=True, behaviour=True)
        if out:
            publish(report, out)
            write_junit(out, report, compared(report), fail_on, selection_of(request))
    return compared(report), typed(request, plan)
