"""Writes a report with all its renderings."""

import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fwbench.errors import UserError
from fwbench.files import Busy, locked_folder, remove_drafts, write_files
from fwbench.resources import data_path
from fwbench.results import store
from fwbench.results.schema import Report
from fwbench.results.table import FAILING, Table

if TYPE_CHECKING:
    from fwbench.render.frame import Links

__all__ = ["claim", "get_ready", "publish", "require_writable", "table_of", "written_in"]

_HEAD_START = 0.2
"""Seconds in which the run has the interpreter to itself, to start its first process."""
_WRITTEN = (
    *("index.html", "cells.html", "junit.xml", "report.md", "report.json"),
    *("badges/*.svg", "environments/*.json", "releases/*.json", "found/*/*.toml"),
)


def written_in(out: Path) -> list[Path]:
    """The files now in `out` that a command which writes its report there may replace or remove."""
    return [path for pattern in _WRITTEN for path in out.glob(pattern)]


@contextmanager
def claim(out: Path, more: Iterable[str] = ()) -> Iterator[None]:
    """Keeps other commands from writing to `out`, and clears away a killed one's drafts, also of the files `more`."""
    require_writable(out)
    with ExitStack() as stack:
        try:
            alone = stack.enter_context(locked_folder(out))
        except Busy:
            hint = "wait for it to end, or give each its own `--out` and join them with `fwbench merge`"
            raise UserError(f"{out}: another fwbench is writing its report here", hint) from None
        if alone:
            remove_drafts(out, [*_WRITTEN, *more, "baseline.json", "README.md"])
        yield


def require_writable(out: Path) -> None:
    """For a command to call before it spends minutes on measuring."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise UserError(
            f"{out}: cannot write: {error.strerror}", "choose another folder with `--out`"
        ) from None


def publish(
    report: Report, out: Path, links: "Links | None" = None, beside: Mapping[str, str] | None = None
) -> None:
    """`links` and `beside` are for a site around the report: its addresses, and its other files by name."""
    # Late, since a run claims its folder before it starts its first process.
    from fwbench.render import badge, explored, junit, markdown, page

    table = table_of(report)
    scored = [] if report.run.interrupted else table.headline
    rendered = {out / "badges" / badge.file_name(column): badge.render(column) for column in scored}
    rendered |= {out / name: text for name, text in {**(beside or {}), **page.files(table, links)}.items()}
    write_files(
        {
            **rendered,
            **explored.files(report, out),
            out / "junit.xml": junit.render(table),
            out / "report.md": markdown.render(table),
            out / "report.json": store.pieces(report),
        }
    )
    for pattern, mark in (("badges/*.svg", badge.MARK), (page.WHOLE, page.MARK)):
        for stale in set(out.glob(pattern)) - set(rendered):
            with suppress(OSError):
                if mark.encode() in stale.read_bytes():
                    stale.unlink()


def table_of(report: Report) -> Table:
    """With what the packaged baseline says about its frameworks. An agent needs that only for its findings."""
    red = {each.environment for each in report.results if each.verdict in FAILING}
    concerned = (each for each in report.environments if each.id in red or not each.agent_of)
    return Table(report, _packaged_baseline(frozenset(each.agent_of or each.framework for each in concerned)))


def get_ready(frameworks: Iterable[str]) -> None:
    """Do in the background what `publish` needs of no report. A run leaves a core idle while it imports a framework."""

    def prepare() -> None:
        _packaged_baseline(frozenset(frameworks))
        from fwbench.render import page

        page.template()

    ahead = threading.Timer(_HEAD_START, prepare)
    ahead.daemon = True
    ahead.start()


@cache
def _packaged_baseline(frameworks: frozenset[str]) -> Report | None:
    # It only adds hints: a missing or damaged record must not cost the user the run's report.
    try:
        return store.load(data_path("reports/baseline.json"), frameworks) if frameworks else None
    except UserError:
        return None
