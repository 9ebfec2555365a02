"""Standard output and error, as every verb sees them."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from fwbench.text import without_ci_commands


class Guarded(io.TextIOBase):
    """Passes on no command to a CI runner, and never fails: a reader that left must not end a run."""

    def __init__(self, stream: TextIO | None) -> None:
        self.failure: OSError | None = None
        self._stream = stream or io.StringIO()
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding or "utf-8"

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()

    def write(self, text: str) -> int:
        try:
            self._stream.write(without_ci_commands(text))
            self._stream.flush()
        except OSError as error:
            self.failure = error
            # Python flushes once more as it exits, and would change the status to 120 if that failed.
            with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self.fileno())
        return len(text)


@contextmanager
def guarded() -> Iterator[Guarded]:
    """Yields standard output."""
    before, out = (sys.stdout, sys.stderr), Guarded(sys.stdout)
    sys.stdout, sys.stderr = out, Guarded(sys.stderr)
    try:
        yield out
    finally:
        sys.stdout, sys.stderr = before
