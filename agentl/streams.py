"""Standard output and error that outlive their reader."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def lossy_output() -> Iterator[list[OSError]]:
    """Discard what cannot be written, and give the errors that were met.

    Otherwise `| head` would make a tool's `print` raise after its effect, and a call that worked would be
    recorded as failed.
    """
    lost: list[OSError] = []
    # A stream that was closed from the start is `None`.
    streams = {name: _Lossy(each, lost) for name in ("stdout", "stderr") if (each := getattr(sys, name))}
    for name, stream in streams.items():
        setattr(sys, name, stream)
    try:
        yield lost
    finally:
        for name, stream in streams.items():
            if getattr(sys, name) is stream:  # The host may have installed its own.
                stream.flush()
                setattr(sys, name, stream.original)


class _Lossy:
    def __init__(self, stream: TextIO, lost: list[OSError]) -> None:
        self.original = stream
        self._lost = lost

    def __getattr__(self, name: str) -> object:
        return getattr(self.original, name)

    def write(self, text: str) -> int:
        with self._discarding():
            self.original.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding():
            self.original.flush()

    @contextmanager
    def _discarding(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._lost.append(error)
            # Python flushes once more as it exits, and would report the error then.
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self.original.fileno())
