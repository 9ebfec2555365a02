"""How the commands that compare end."""

from collections.abc import Collection, Iterable
from pathlib import Path

from fwbench.errors import UserError
from fwbench.files import same_file, write_files
from fwbench.gate.status import conclude, refused, untested
from fwbench.gate.summary import as_markdown, print_comparison
from fwbench.render import junit
from fwbench.render.publish import table_of
from fwbench.results import store
from fwbench.results.compare import Comparison
from fwbench.results.gaps import EVERYTHING, Selection
from fwbench.results.schema import Report
from fwbench.results.table import Typed


def require_other(summary: Path | None, reports: Iterable[Path]) -> None:
    if summary and any(same_file(summary, store.file_of(each)) for each in reports):
        raise UserError(f"{summary}: `--summary` would overwrite a report that is being compared")


def finish(
    report: Report,
    comparison: Comparison | None,
    fail_on: Collection[str],
    summary: Path | None,
    selection: Selection = EVERYTHING,
    in_full: bool = False,
    typed: Typed | None = None,
) -> int:
    """`report` is the new side of the comparison, if there is one."""
    if comparison:
        print_comparison(comparison, in_full, typed)
    status = conclude(report, fail_on, comparison, selection)
    if summary:
        left = untested(report, fail_on, comparison, selection)
        told = comparison or Comparison(report, report, [])
        write_files({summary: as_markdown(told, in_full, refused(report, fail_on), left, typed)})
    return status


def write_junit(
    out: Path, report: Report, comparison: Comparison | None, fail_on: Collection[str], selection: Selection
) -> None:
    """In place of the one that knows the report alone, so that it is red whenever the gate is."""
    new = comparison.new if comparison else report
    left = untested(new, fail_on, comparison, selection)
    text = junit.render(table_of(report), left, comparison, refused(new, fail_on))
    write_files({out / "junit.xml": text})
