"""`fwbench recall`"""

from pathlib import Path
from typing import Annotated

import typer

from fwbench.cli import options
from fwbench.errors import UserError, unknown
from fwbench.text import say


def command(
    frameworks: Annotated[
        list[str] | None, typer.Argument(metavar="[FRAMEWORK]...", help="Only the bugs of these.")
    ] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Only the few that are cheap to measure.")] = False,
    bugs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Another list than matrix/known-bugs.toml.")
    ] = None,
    python: options.Python = None,
    jobs: options.Jobs = None,
) -> None:
    """Measure each known public bug on its bad and its good release, and count those that the bench places.

    Exits with 1 when a listed bug no longer shows, or else with 3 when one could not be measured.
    """
    from fwbench import runner
    from fwbench.cli.planning import plan_of
    from fwbench.releases import known_bugs
    from fwbench.releases.recall import recall
    from fwbench.render.wording import count

    known, source = known_bugs.load(bugs), bugs or "known-bugs.toml"
    listed = {each.framework for each in known.bug}
    for name in frameworks or ():
        if name not in listed:
            raise unknown("framework", name, listed)
    wanted = set(frameworks or [*listed, *(each.framework for each in known.missed)])
    chosen = [each for each in known.bug if each.framework in wanted and (each.sample or not sample)]
    if not chosen:
        raise UserError(
            f"{source}: no bug is selected", "list one, or leave out `--sample`" if sample else None
        )

    findings = []
    for finding in recall(chosen, plan_of, runner.Request(python=python, jobs=jobs), source):
        bug, word = (
            finding.bug,
            "placed" if not finding.unseen else "LOST" if finding.measured else "UNMEASURED",
        )
        say(f"{word}: {bug.report}")
        say(f"  {bug.bad} → {bug.good or 'unfixed'}, {bug.config}, {bug.scenario}")
        say(f"  {finding.unseen or finding.bad.detail}")
        findings.append(finding)

    placed = [each.bug for each in findings if not each.unseen]
    missed = [] if sample else [each for each in known.missed if each.framework in wanted]
    say("")
    say(
        f"{len(placed)} of {count(len(chosen) + len(missed), 'report')} {'in the sample' if sample else 'examined'} "
        f"are placed, in {count(len({each.framework for each in placed}), 'framework')}: "
        f"{sum(bool(each.good) for each in placed)} fixed, {sum(not each.good for each in placed)} unfixed."
    )
    if missed:
        say(
            f"{len(missed)} are out of the bench's sight; {sum(each.ran for each in missed)} of them were run."
        )
    lost = [each.measured for each in findings if each.unseen]
    raise typer.Exit(1 if any(lost) else 3 if lost else 0)
