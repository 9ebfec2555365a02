"""A diagnosis as lines for a terminal, each with its style."""

from collections.abc import Iterator

from fwbench.render.agent.diagnosis import Diagnosis, diagnose
from fwbench.render.agent.findings import Finding
from fwbench.render.agent.tree import Node
from fwbench.render.fixes import fixes_of
from fwbench.render.wording import count, score
from fwbench.results.table import Table, in_gallery
from fwbench.text import named, wrapped

__all__ = ["gallery_lines", "lines"]

_Line = tuple[str, str]
_WIDEST = 110
_STYLES = {"bad": "red", "doubt": "yellow"}


def lines(diagnosis: Diagnosis, width: int) -> Iterator[_Line]:
    width = max(40, min(width, _WIDEST))
    yield diagnosis.column.heading, "bold"
    if diagnosis.tree:
        yield from _branches(diagnosis.tree, "")
    yield from ((each, "dim") for each in diagnosis.notes)
    yield "", ""
    yield diagnosis.summary, "bold"
    for number, finding in diagnosis.findings.items():
        yield from _finding(f"{number}.", finding, width, "bold red")
    for finding in diagnosis.untested:
        yield from _finding("Not tested:", finding, width, "bold yellow")
    yield "", ""
    yield from ((each, "dim") for each in diagnosis.unfit)


def gallery_lines(table: Table, width: int) -> Iterator[_Line]:
    """One app is told as a user's agent is. Of several, each finding gets a line."""
    apps = [diagnose(table, each) for each in table.columns if in_gallery(each.environment)]
    if len(apps) == 1:
        yield from lines(apps[0], width)
        return
    for app in apps:
        column = app.column
        if not app.untested and (patch := fixes_of(table, column.environment.framework).of_app(column)):
            yield f"{column.heading}: {score(column)}. It is a fix of `{patch.fix.before.name}`", "bold"
            yield f"  {patch.outcome}", "red" if patch.worse or not patch.mends else "green"
            continue
        yield f"{column.heading}: {score(column)}. {app.summary}", "bold"
        for finding in (*app.findings.values(), *app.untested):
            title = finding.title if finding.tested else f"Not tested: {finding.title}"
            yield f"  {title}", "red" if finding.tested else "yellow"
            if finding.cells:
                first, *others = finding.cells
                yield f"    {first.scenario}" + f", and {len(others)} more" * bool(others), "dim"
    if apps:
        yield "`--config gallery-NAME` tells one app's findings in full.", "dim"


def _branches(parent: Node, indent: str) -> Iterator[_Line]:
    for place, node in enumerate(parent.children.values(), 1):
        fork, below = ("└─ ", "   ") if place == len(parent.children) else ("├─ ", "│  ")
        about = [tag.text for tag in node.tags]
        about += [f"see {', '.join(map(str, node.findings))}"] if node.findings else []
        tones = {tag.tone for tag in node.tags}
        style = next((style for tone, style in _STYLES.items() if tone in tones), "")
        yield f"{indent}{fork}{node.name}" + (f": {'; '.join(about)}" if about else ""), style
        if node.reason:
            yield f"{indent}{below}  {node.reason}", "dim"
        yield from _branches(node, indent + below)


def _finding(label: str, finding: Finding, width: int, style: str) -> Iterator[_Line]:
    yield "", ""
    yield f"{label} {finding.title}", style
    if finding.cells:
        tools = f"{named(finding.tools)}, " if finding.tools else ""
        yield from _wrapped(f"{tools}{count(len(finding.cells), 'cell')}", width, "   ", "dim")
    for name, text in finding.parts.items():
        yield from _wrapped(f"{name}: {text}", width, "   ")
    for patch in finding.patches:
        yield from _wrapped(f"Fix: {patch.advice}", width, "   ")
        yield f"   The report has the diff and the whole program, `gallery/{patch.id}/agent.py`.", "dim"
    yield from ((f"       {line}", "cyan") for line in finding.code.splitlines())
    yield from _wrapped(finding.retest and f"In fwbench.toml: {finding.retest}", width, "   ", "dim")
    if finding.command:
        yield f"   Reproduce: {finding.command}", "dim"


def _wrapped(text: str, width: int, indent: str, style: str = "") -> Iterator[_Line]:
    return ((line, style) for line in wrapped(text, indent, width))
