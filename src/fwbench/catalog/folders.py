"""Finding the files in a folder of scenarios. What cannot be looked at is an error, never left out."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fwbench.errors import UserError

MAX_FILES = 5000


def toml_files(folder: Path) -> list[Path]:
    try:
        if not folder.is_dir():
            hint = "`--scenarios` takes the folder that holds the scenario files"
            raise UserError(f"{folder}: not a folder", hint)
        paths = sorted(islice(_walk(folder), MAX_FILES + 1))
    except OSError as error:
        hint = "make it readable, or begin its name with `.` to leave it out"
        if error.filename and os.path.islink(error.filename):  # noqa: PTH114 (`is_symlink` can raise)
            hint = "mend the link, or remove it"
        raise UserError(f"{error.filename}: cannot read: {error.strerror}", hint) from None
    if len(paths) > MAX_FILES:
        raise UserError(f"{folder}: more than the limit of {MAX_FILES} files")
    if not paths:
        raise UserError(
            f"{folder}: no `.toml` file", "put scenarios in `<suite>/<name>.toml`, apps in `apps/`"
        )
    return paths


def _walk(root: Path) -> Iterator[Path]:
    """Each folder is read once. Links wait until last, so that a folder keeps its own name as a suite's."""
    seen = set(root.resolve().parents)
    waiting = deque([root])
    while waiting:
        folder = waiting.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        for path in sorted(folder.iterdir()):
            if path.name.startswith("."):
                continue
            if not stat.S_ISDIR(path.stat().st_mode):
                if path.suffix.lower() == ".toml":
                    yield path
            elif path.is_symlink():
                waiting.append(path)
            else:
                waiting.appendleft(path)
