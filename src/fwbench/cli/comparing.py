"""How `check` and `diff` end."""

from collections.abc import Collection, Iterable
from pathlib import Path

from fwbench.errors import UserError
from fwbench.files import same_file, write_files
from fwbench.history.compare import Comparison
from fwbench.history.gate import conclude, refused
from fwbench.history.summary import as_markdown, print_comparison
from fwbench.report import store


def require_other(summary: Path | None, reports: Iterable[Path]) -> None:
    if summary and any(same_file(summary, store.file_of(each)) for each in reports):
        raise UserError(f"{summary}: `--summary` would overwrite a report that is being compared")


def finish(
    comparison: Comparison, fail_on: Collection[str], summary: Path | None, all_packages: bool = False
) -> int:
    print_comparison(comparison, all_packages)
    status = conclude(comparison.new, fail_on, comparison)
    if summary:
        write_files({summary: as_markdown(comparison, all_packages, refused(comparison.new, fail_on))})
    return status
