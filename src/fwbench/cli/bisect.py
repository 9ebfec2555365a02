"""`fwbench bisect`"""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from fwbench.cli import options
from fwbench.errors import UserError
from fwbench.text import say

if TYPE_CHECKING:
    from fwbench.history.bisection import Bisection
    from fwbench.report.schema import Result, Verdict


def command(
    framework: Annotated[str, typer.Argument(metavar="FRAMEWORK", help="Such as pydantic-ai.")],
    scenario: Annotated[str, typer.Option(metavar="NAME", help="The scenario whose verdict changed.")],
    first: Annotated[str, typer.Option("--from", metavar="V", help="The oldest release to consider.")],
    last: Annotated[str, typer.Option("--to", metavar="V", help="The newest one.")] = "latest",
    config: Annotated[str, typer.Option(metavar="NAME", help="The configuration.")] = "reference",
    scenario_dirs: options.ScenarioDirs = None,
    python: options.Python = None,
    repeat: options.Repeat = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Find the release in which a verdict changed.

    Installs about log2(n) of n releases, and steps around those that cannot be measured. Exits with 3 when
    it found no change and could not measure an end of the range.
    """
    from fwbench import envs, runner
    from fwbench.history.bisection import bisect
    from fwbench.history.span import span
    from fwbench.report.table import label

    versions = span(framework, [each.version for each in envs.releases(framework)], first, last)
    if len(versions) < 2:
        raise UserError(f"{versions[0]} is the only release from {first} to {last}", "widen the range")
    request = runner.Request(
        configs=[config],
        scenarios=[scenario],
        scenario_dirs=scenario_dirs or (),
        python=python,
        repeat=repeat,
    )
    results: dict[str, Result] = {}

    def probe(version: str) -> "Verdict":
        [result] = runner.measure(runner.plan(replace(request, targets=[f"{framework}=={version}"]))).results
        results[version] = result
        say(f"{framework} {version}: {label(result)}: {result.detail}", err=True)
        return result.verdict

    found = bisect(versions, probe)
    if as_json:
        changes = [
            {
                "before": s.before,
                "after": s.after,
                "from": found.verdicts[s.before],
                "to": found.verdicts[s.after],
            }
            for s in found.steps
        ]
        print(json.dumps({"changes": changes, "skipped": found.skipped}))
    say(*_account(found, results, len(versions)), err=as_json)
    if not found.steps and len(found.measured) > 1:
        command = (
            f"fwbench scan {framework} --from {first} --to {last} --scenario {scenario} --config {config}"
        )
        say(
            f"It may have changed and changed back in between. To measure every release: {command}",
            err=as_json,
        )
    raise typer.Exit(3 if found.skipped and not found.steps else 0)


def _account(found: "Bisection", results: "dict[str, Result]", releases: int) -> list[str]:
    from fwbench.report.table import label

    lines = []
    for step in found.steps:
        before, after = results[step.before], results[step.after]
        lines.append(f"{after.scenario}: {label(before)} in {step.before}, {label(after)} in {step.after}")
        lines += [f"  {version}: {results[version].detail}" for version in (step.before, step.after)]
        if step.between:
            lines.append(
                f"  The change may be in a release that was stepped around: {', '.join(step.between)}"
            )
    lines += [f"Stepped around {version}: {results[version].detail}" for version in found.skipped]
    lines.append(f"Tried {len(found.verdicts)} of {releases} releases.")
    if len(found.measured) < 2:
        lines.append("Too few of them could be measured to compare any.")
    elif not found.steps:
        oldest, newest = found.measured[0], found.measured[-1]
        lines.append(f"The verdict is `{found.verdicts[oldest]}` in both {oldest} and {newest}.")
    return lines
