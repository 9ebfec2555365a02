"""Which files of the state folder a run reads. It sees Python's own `open` and `sqlite3`, not native code."""

import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit


def watch(state: Path) -> set[str]:
    """A set that grows as files are opened for reading, by their place in `state`."""
    opened: set[str] = set()

    def notice(event: str, args: tuple[Any, ...]) -> None:
        reads = event == "sqlite3.connect" or (event == "open" and not args[2] & (os.O_WRONLY | os.O_TRUNC))
        if reads and not isinstance(args[0], int):
            name = os.fsdecode(args[0])
            path = Path(unquote(urlsplit(name).path) if name.startswith("file:") else name).resolve()
            if path.is_relative_to(state):
                opened.add(str(path.relative_to(state)))

    sys.addaudithook(notice)
    return opened
