"""A diagnosis as GitHub-flavoured Markdown."""

from collections.abc import Iterator

from fwbench.render.agent.diagnosis import Diagnosis
from fwbench.render.agent.findings import Finding
from fwbench.render.agent.tree import Node
from fwbench.render.fixes import Patch
from fwbench.render.markup import code, escape, folded, prose
from fwbench.render.wording import count

__all__ = ["blocks", "patch"]


def blocks(diagnosis: Diagnosis) -> Iterator[str]:
    yield f"## {escape(diagnosis.column.heading)}"
    if diagnosis.tree and diagnosis.tree.children:
        yield "\n".join(_branches(diagnosis.tree, ""))
    yield from map(prose, diagnosis.notes)
    yield f"## {diagnosis.summary}"
    for number, finding in diagnosis.findings.items():
        yield from _finding(f"{number}.", finding)
    for finding in diagnosis.untested:
        yield from _finding("Not tested:", finding)
    yield from map(prose, diagnosis.unfit)


def patch(fix: Patch) -> str:
    file = code(f"gallery/{fix.id}/agent.py")
    change = folded(
        "The change", f"````diff\n{fix.diff}````\n\n{prose(fix.evidence)} The whole program is {file}."
    )
    return f"**Fix** {code(fix.fix.after.name)}. {prose(fix.advice)}\n\n{change}"


def _branches(parent: Node, indent: str) -> Iterator[str]:
    for node in parent.children.values():
        about = [f"**{escape(text)}**" if tone == "bad" else escape(text) for text, tone in node.tags]
        about += [f"see {', '.join(map(str, node.findings))}"] if node.findings else []
        about += [prose(node.reason)] if node.reason else []
        yield f"{indent}- {code(node.name)}" + (f": {'; '.join(about)}" if about else "")
        yield from _branches(node, indent + "  ")


def _finding(label: str, finding: Finding) -> Iterator[str]:
    yield f"### {label} {prose(finding.title)}"
    if finding.cells:
        yield ", ".join([*map(code, finding.tools), count(len(finding.cells), "cell")])
    yield "\n".join(f"- **{name}:** {prose(text)}" for name, text in finding.parts.items())
    yield from map(patch, finding.patches)
    if finding.code:
        yield f"````python\n{finding.code}\n````"
    if finding.retest:
        yield f"In `fwbench.toml`: {prose(finding.retest)}"
    if finding.command:
        yield f"Reproduce: {code(finding.command)}"
