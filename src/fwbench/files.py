"""Reading files as people save them, and writing files whole or not at all.

The noxfile imports this before anything is installed, so reading needs the standard library only.
"""

import io
import json
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fwbench.errors import UserError

MAX_TEXT_BYTES = 1 << 20
MAX_NESTING = 32
MAX_DIGITS = 4000
"""Python refuses to print a number of more than 4,300 digits."""
_TOO_LARGE: int = 10**MAX_DIGITS


class Busy(Exception):
    """Another process holds the lock."""


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """The file's text, without a byte order mark and with `\\n` line ends."""
    try:
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from None
    if len(data) > limit:
        raise UserError(f"{path}: larger than the limit of {limit >> 20} MiB")
    try:
        # Despite its module, this knows nothing of JSON: it tells UTF-8, -16 and -32 apart by the first bytes.
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"not {error.encoding.upper()} text"
        raise UserError(f"{path}: line {line}: {cause}", "save the file as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    too_deep = UserError(f"{path}: nested deeper than the limit of {MAX_NESTING} levels")
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: not valid TOML: {error}") from None
    except ValueError:
        raise _long_number(path) from None
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [data]
    for _ in range(MAX_NESTING):
        items = [item for each in level for item in (each.values() if isinstance(each, dict) else each)]
        # In hexadecimal, a number of any length gets past the parser.
        if any(isinstance(item, int) and abs(item) >= _TOO_LARGE for item in items):
            raise _long_number(path)
        level = [item for item in items if isinstance(item, dict | list)]
    if level:
        raise too_deep
    return data


def _long_number(path: Path) -> UserError:
    return UserError(f"{path}: has a number longer than the limit of {MAX_DIGITS} digits")


def read_json(path: Path, limit: int) -> Any:
    return parse_json(read_text(path, limit), path)


def parse_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{path}: truncated or not valid JSON: {error}") from None
    except ValueError:
        raise _long_number(path) from None
    except RecursionError:
        raise UserError(f"{path}: nested too deeply") from None


def same_file(one: Path, other: Path) -> bool:
    """Under any names and through any links. False if either does not exist."""
    with suppress(OSError):
        return one.samefile(other)
    return False


@contextmanager
def locked_folder(folder: Path) -> Iterator[bool]:
    """Holds a lock that ends with this process, however that ends. Yields False on a file system without locks."""
    import portalocker  # Late: it is slow to import, and the noxfile does not have it.

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            portalocker.lock(descriptor, portalocker.LOCK_EX | portalocker.LOCK_NB)
            held = True
        except portalocker.AlreadyLocked:
            raise Busy from None
        except portalocker.LockException:
            held = False
        yield held
    finally:
        os.close(descriptor)


def remove_drafts(folder: Path, patterns: Iterable[str]) -> None:
    """Remove what a killed `write_files` left of these files. Nobody else may be writing them."""
    for pattern in map(Path, patterns):
        for draft in folder.glob(str(pattern.with_name(f".{pattern.name}.[0-9]*.tmp"))):
            with suppress(OSError):
                draft.unlink()


def write_files(contents: Mapping[Path, str | Iterable[str]]) -> None:
    """Replace no file until all are safely on disk, so that a full disk leaves the old ones whole."""
    for path in contents:
        if not path.name:
            raise UserError(f"{path}: cannot write: it is a folder")
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.tmp") for path in contents}
    path = Path()
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as stream:
                content = contents[path]
                stream.writelines([content] if isinstance(content, str) else content)
                stream.flush()
                os.fsync(stream.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise UserError(f"{path}: cannot write: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
