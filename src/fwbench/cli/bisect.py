"""`fwbench bisect`"""

import json
import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from fwbench.cli import options
from fwbench.errors import UserError
from fwbench.text import say

if TYPE_CHECKING:
    from fwbench.releases.search import Step
    from fwbench.results.schema import Result


def command(
    framework: Annotated[
        str, typer.Argument(metavar="FRAMEWORK", help="Such as pydantic-ai; with --vary, one release of it.")
    ],
    scenario: Annotated[str, typer.Option(metavar="NAME", help="The scenario whose verdict changed.")],
    first: Annotated[str, typer.Option("--from", metavar="V", help="The oldest release to consider.")],
    last: Annotated[str, typer.Option("--to", metavar="V", help="The newest one.")] = "latest",
    config: Annotated[
        str | None, typer.Option(metavar="NAME", help="The configuration; by default, `reference`.")
    ] = None,
    scenario_dirs: options.ScenarioDirs = None,
    python: options.Python = None,
    repeat: options.Repeat = 5,
    as_json: options.Json = False,
    adapter: options.Adapter = None,
    sweep: options.Sweep = False,
    gallery: options.Gallery = False,
    vary: options.Vary = None,
    agent: options.Agent = None,
    tools: options.Tools = None,
    unconfined: options.Unconfined = False,
) -> None:
    """Find the release in which a verdict changed.

    Installs about log2(n) of n releases, and steps around those that cannot be measured. Exits with 3 when
    it found no change and could not measure an end of the range.
    """
    from fwbench import runner
    from fwbench.cli.planning import plan_of
    from fwbench.releases.search import Search, steps
    from fwbench.releases.span import series
    from fwbench.releases.survey import Survey
    from fwbench.results.table import UNMEASURED, label

    releases = series(framework, vary, first, last)
    if len(releases.targets) < 2:
        [only] = releases.targets
        raise UserError(f"{only} is the only release from {first} to {last}", "widen the range")
    config = config or (None if gallery else "reference")
    request = runner.Request(
        targets=list(releases.targets.values()),
        configs=[config] if config else [],
        scenarios=[scenario],
        scenario_dirs=scenario_dirs or (),
        python=python,
        repeat=repeat,
        adapter=adapter,
        agent=agent,
        tools=tools or (),
        unconfined=unconfined,
        sweep=sweep,
        gallery=gallery,
    )
    plan = plan_of(request)
    unfit = {scenario.name for scenario in plan.scenarios if scenario.unfit}
    survey = Survey(plan.only(cell[:3] for cell in plan.cells() if cell[2] not in unfit), releases)
    # What tells the cells of one release apart.
    varying = [*["config"] * (sweep or gallery), *["scenario"] * (bool(agent) or len(plan.scenarios) > 1)]
    for version, report in survey.follow(Search.bisecting, runner.measure):
        for result in report.results:
            place = "".join(f" ({getattr(result, key)})" for key in varying)
            package = releases.companion or releases.framework
            say(f"{package} {version}{place}: {label(result)}: {result.detail}", err=True)

    versions, changes, skipped = survey.search.versions, [], set()
    agreed = blind = False
    for line, seen in survey.search.seen.items():
        results = {version: survey.results[line][version] for version in versions if version in seen}
        found = list(steps(versions, seen))
        unmeasured = [version for version, result in results.items() if result.verdict in UNMEASURED]
        skipped.update(unmeasured)
        agreed |= not found and len(results) - len(unmeasured) > 1
        blind |= not found and bool(unmeasured)
        named = {key: getattr(line, key) for key in varying}
        changes += [
            {"before": old, "after": new, "from": seen[old].state, "to": seen[new].state, **named}
            for old, new, *_ in found
        ]
        account = _account(found, results, unmeasured, len(versions))
        say(
            *(f"{title}:" for title in named.values()),
            *("  " * len(named) + text for text in account),
            err=as_json,
        )
    if as_json:
        print(json.dumps({"changes": changes, "skipped": [each for each in versions if each in skipped]}))
    if agreed:
        words = ["fwbench", "scan", framework, "--from", first, "--to", last, "--scenario", scenario]
        given = [
            ("--config", None if agent else config),
            ("--vary", vary),
            ("--adapter", adapter),
            ("--python", python),
            ("--agent", agent and str(agent)),
        ]
        given += [("--scenarios", str(folder)) for folder in scenario_dirs or ()]
        words += [word for option, value in given if value for word in (option, value)] + ["--sweep"] * sweep
        words += [word for tool in tools or () for word in ("--tool", tool)] + ["--unconfined"] * unconfined
        words += ["--gallery"] * gallery
        hint = "It may have changed and changed back in between. To measure every release:"
        say(f"{hint} {shlex.join(words)}", err=as_json)
    raise typer.Exit(3 if blind else 0)


def _account(
    found: "list[Step]", results: "dict[str, Result]", skipped: list[str], releases: int
) -> list[str]:
    from fwbench.results.table import label

    lines = []
    for step in found:
        before, after = results[step.before], results[step.after]
        lines.append(f"{after.scenario}: {label(before)} in {step.before}, {label(after)} in {step.after}")
        lines += [f"  {version}: {results[version].detail}" for version in (step.before, step.after)]
        if around := ", ".join(step.unmeasurable):
            lines.append(f"  The change may be in a release that was stepped around: {around}")
    lines += [f"Stepped around {version}: {results[version].detail}" for version in skipped]
    lines.append(f"Tried {len(results)} of {releases} releases.")
    measured = [version for version in results if version not in skipped]
    if len(measured) < 2:
        lines.append("Too few of them could be measured to compare any.")
    elif not found:
        lines.append(
            f"The verdict is `{results[measured[0]].verdict}` in both {measured[0]} and {measured[-1]}."
        )
    return lines
