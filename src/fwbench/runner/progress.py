"""Progress on standard error: live on a terminal, plain lines elsewhere."""

import sys
import time
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from fwbench.text import printable, say

if TYPE_CHECKING:
    from rich.progress import Progress as Bars


class Progress:
    def __init__(self, cells: int, quiet: bool = False) -> None:
        self._bar = _bar(cells) if sys.stderr.isatty() and not quiet else None
        self._quiet = quiet
        self._done, self._cells = 0, cells
        self._started = time.monotonic()

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def one_more(self) -> None:
        self._cells += 1

    def cell_done(self, verdict: str, name: str | None = None) -> None:
        """A cell with a name gets a line of its own. One that does not apply is no work, and is not counted."""
        if verdict == "n/a":
            self._cells -= 1
        else:
            self._done += 1
            if name:
                self.say(f"{self._done}/{self._cells} {name}: {verdict}")
        if self._bar:
            self._bar.update(*self._bar.task_ids, completed=self._done, total=self._cells)

    def doing(self, text: str) -> None:
        if self._bar:
            self._bar.update(*self._bar.task_ids, description=printable(text))

    def say(self, text: str) -> None:
        line = f"[{time.monotonic() - self._started:4.0f} s] {printable(text)}"
        if self._bar:
            self._bar.console.print(line)
        elif not self._quiet:
            say(line, err=True)

    def column_done(self, name: str, verdicts: Iterable[str]) -> None:
        self.say(
            f"{name}: "
            + ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
        )


def _bar(cells: int) -> "Bars":
    """Rich is slow to import, and the run's first process would wait for that."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn("line"),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True),
        transient=True,
        refresh_per_second=4,
    )
    bar.add_task("", total=cells)
    return bar
