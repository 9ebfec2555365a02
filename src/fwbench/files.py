"""Reading files as people save them, and writing files whole or not at all."""

import codecs
import fcntl
import json
import os
import re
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
MAX_KEY_PARTS = 20_000
_TOO_LARGE: int = 10**MAX_DIGITS
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_KEY_PART = re.compile(r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?""")
_TOML_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r"|#.*"
    rf"|(?P<key>(?:{_KEY_PART.pattern})(?:[ \t]*+\.[ \t]*+(?:{_KEY_PART.pattern}))*+)"
)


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
        text = data.decode("utf-16" if data.startswith(_UTF16_MARKS) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}: line {line}: not UTF-8 text", "save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    too_deep = UserError(f"{path}: nested deeper than the limit of {MAX_NESTING} levels")
    _require_short_keys(text, path)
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


def _require_short_keys(text: str, path: Path) -> None:
    """Before parsing, which takes a kilobyte for each part of a dotted key, and grows with its length squared."""
    total = 0
    for token in _TOML_TOKEN.finditer(text):
        parts = len(_KEY_PART.findall(token["key"] or ""))
        total += parts if parts > 2 else 0  # two may be a decimal number
        if parts > MAX_NESTING:
            cause = f"nested deeper than the limit of {MAX_NESTING} levels"
        elif total > MAX_KEY_PARTS:
            cause = f"the dotted keys have more than the limit of {MAX_KEY_PARTS} parts in all"
        else:
            continue
        line = text.count("\n", 0, token.start()) + 1
        raise UserError(f"{path}: line {line}: {cause}")


def _long_number(path: Path) -> UserError:
    return UserError(f"{path}: has a number longer than the limit of {MAX_DIGITS} digits")


def read_json(path: Path, limit: int) -> Any:
    def whole_number(digits: str) -> int:
        if len(digits) > MAX_DIGITS:
            raise _long_number(path)
        return int(digits)

    try:
        return json.loads(read_text(path, limit), parse_int=whole_number)
    except ValueError as error:
        raise UserError(f"{path}: truncated or not valid JSON: {error}") from None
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
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        except BlockingIOError:
            raise Busy from None
        except OSError:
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
