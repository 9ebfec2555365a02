"""Progress on standard error: live on a terminal, plain lines elsewhere."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from fwbench.text import printable


class Progress:
    def __init__(self, cells: int) -> None:
        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._bars = Bars(
            SpinnerColumn("line"),
            BarColumn(bar_width=24),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=not self._console.is_terminal,
        )
        self._task = self._bars.add_task("", total=cells)
        self._started = time.monotonic()

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def cell_done(self) -> None:
        self._bars.advance(self._task)

    def doing(self, text: str) -> None:
        self._bars.update(self._task, description=printable(text))

    def say(self, text: str) -> None:
        self._console.print(f"[{time.monotonic() - self._started:4.0f} s] {printable(text)}")

    def column_done(self, name: str, verdicts: Iterable[str]) -> None:
        self.say(
            f"{name}: "
            + ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
        )
