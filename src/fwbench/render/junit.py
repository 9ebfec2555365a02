"""The report as JUnit XML: a suite per column, a test case per cell, and a suite `gate` for what no cell shows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fwbench.render.advice import Adviser
from fwbench.render.fixes import help_for
from fwbench.render.wording import facts, legend, printable, score
from fwbench.results.compare import Comparison
from fwbench.results.gaps import Gap, gaps
from fwbench.results.schema import Result, Verdict
from fwbench.results.table import Table, describe, label, marks

__all__ = ["render"]

_OUTCOMES: dict[Verdict, str] = {
    "fail": "failure",
    "broken": "failure",
    "flaky": "failure",
    "n/a": "skipped",
    "skipped": "skipped",
    "error": "error",
}


def render(
    table: Table,
    untested: Sequence[Gap] | None = None,
    comparison: Comparison | None = None,
    refused: Sequence[Result] = (),
) -> str:
    """All but `table` are what a gate found."""
    adviser = Adviser(table)
    root = Element("testsuites", name="fwbench")
    untested = gaps(table.report) if untested is None else untested
    problems = list(_problems(untested, comparison, refused))
    outcomes = [outcome for outcome, _, _ in problems]
    root.attrib.update(_counts([*outcomes, *map(_outcome, table.report.results)]))
    root.set("time", _time(table.report.results))
    if problems:
        suite = SubElement(root, "testsuite", {"name": "gate", **_counts(outcomes)})
        for kind, what, why in problems:
            case = SubElement(suite, "testcase", classname="gate", name=printable(what))
            SubElement(case, kind, message=printable(why))
    for column in table.columns:
        name = printable(f"{column.environment.id}.{column.config}")
        suite = SubElement(root, "testsuite", {"name": name, **_counts(map(_outcome, column.cells.values()))})
        suite.set("time", _time(column.cells.values()))
        properties = SubElement(suite, "properties")
        own = {
            "Python": column.environment.python,
            "Platform": column.environment.platform,
            "Score": score(column),
        }
        for fact, value in (facts(table.report) | own).items():
            SubElement(properties, "property", name=fact, value=printable(value))
        for result in column.cells.values():
            case = SubElement(suite, "testcase", classname=name, name=printable(result.scenario))
            case.set("time", _time([result]))
            if marks(result):
                SubElement(SubElement(case, "properties"), "property", name="verdict", value=label(result))
            if outcome := _outcome(result):
                message = printable(f"{label(result)}: {result.detail}")
                element = SubElement(case, outcome, type=result.verdict, message=message)
                element.text = printable(table.reproduce(column, result))
            lines = [f"{name}: {meaning}" for name, meaning in legend([result]).items()]
            lines += [*filter(None, [result.cause]), *result.notes, *adviser.sentences(column, result)]
            if found := help_for(table, column, result):
                lines += [
                    f"Fix: {found.sentence} See `gallery/{found.patch.id}`."
                    if found.patch
                    else found.sentence
                ]
            if lines:
                SubElement(case, "system-out").text = "\n".join(map(printable, lines))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _problems(
    untested: Sequence[Gap], comparison: Comparison | None, refused: Sequence[Result]
) -> Iterator[tuple[str, str, str]]:
    """Each with its outcome, its name and its message. A cell that is red by itself is not told twice."""
    for gap in untested:
        yield "error", gap.what, gap.help
    for cell in refused:
        if not _is_red(cell):
            yield "failure", f"{describe(cell)} is refused by --fail-on", f"{label(cell)}: {cell.detail}"
    if comparison is None:
        return
    if not comparison.compared:
        yield "error", "Nothing could be compared.", "The baseline has no verdict on these cells."
    lost = {"failure": comparison.of("regression", "edited", "missing"), "error": comparison.unsettled}
    for outcome, changes in lost.items():
        for change in changes:
            if change.old and not (change.new and _is_red(change.new)):
                now = f"{label(change.new)}: {change.new.detail}" if change.new else "missing"
                yield outcome, f"{describe(change.cell)} was {label(change.old)}", f"it is now {now}"


def _is_red(result: Result) -> bool:
    return _outcome(result) in ("failure", "error")


def _outcome(result: Result) -> str | None:
    """A pass that may be luck is neither a success nor a failure."""
    return "skipped" if "race" in marks(result) else _OUTCOMES.get(result.verdict)


def _time(results: Iterable[Result]) -> str:
    return f"{sum(each.seconds for each in results):.2f}"


def _counts(found: Iterable[str | None]) -> dict[str, str]:
    outcomes = Counter(found)
    return {
        "tests": str(outcomes.total()),
        "failures": str(outcomes["failure"]),
        "errors": str(outcomes["error"]),
        "skipped": str(outcomes["skipped"]),
    }
