"""Requirements, read by pip's own parser. A line that it refuses matters only if it names a framework."""

import os
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pip_requirements_parser import InstallRequirement, InvalidRequirementLine, RequirementsFile

from fwbench.audit.packages import A_FOLDER, ELSEWHERE, Listed
from fwbench.errors import UserError
from fwbench.files import read_text

__all__ = ["MAX_BYTES", "one", "read", "words"]

MAX_BYTES = 64 << 20
_VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
# Options that are newer than the parser. None of them changes which releases a file names.
_NEWER = re.compile(r"(?<!\S)(--all-releases|--only-final|--config-settings|-C)[ =]\S+")


def read(path: Path, text: str) -> list[Listed]:
    """With the files that it includes."""
    found: list[Listed] = []
    files, seen = [(path, text, False)], {(os.path.realpath(path), False)}
    for path, text, constraint in files:
        file = _parse(text)
        mentions = [it for each in file.requirements for it in _mentions(each, path)]
        mentions += [it for each in file.invalid_lines for it in _refused(each, path)]
        found += [replace(each, constraint=constraint) for each in mentions]
        for line in file.options:
            for option, limits in (("requirements", False), ("constraints", True)):
                for name in line.options.get(option, ()):
                    content = _included(path.parent, name, f"{path}: line {line.line_number}")
                    if (key := (os.path.realpath(path.parent / name), limits)) not in seen:
                        seen.add(key)
                        files.append((path.parent / name, content, limits))
    return found


def one(text: str, place: str) -> list[Listed]:
    """A requirement in the standard form, as in `pyproject.toml`."""
    try:
        wanted = Requirement(text)
    except (InvalidRequirement, RecursionError):
        return words(text, place)
    exact = [it.version for it in wanted.specifier if it.operator in ("==", "===") and "*" not in it.version]
    version = max(exact, key=lambda each: (len(each), each), default=None)
    source, marker = wanted.url and ELSEWHERE, str(wanted.marker) if wanted.marker else None
    return [Listed(canonicalize_name(wanted.name), place, version, wanted.specifier, source, marker)]


def _parse(text: str) -> RequirementsFile:
    filled = _VARIABLE.sub(lambda found: os.environ.get(found[1]) or found[0], text)
    with TemporaryDirectory() as folder:
        # The parser takes only a file, and decodes it by the locale unless it has a byte order mark.
        copy = Path(folder, "requirements.txt")
        copy.write_text(_NEWER.sub("", filled), encoding="utf-8-sig", errors="replace")
        return RequirementsFile.from_file(str(copy))


def _included(folder: Path, name: str, place: str) -> str:
    if "://" in name:
        raise UserError(f"{place}: it includes a URL, and an audit uses no network", "include a saved copy")
    try:
        return read_text(folder / name.replace("\0", ""), MAX_BYTES)
    except UserError as error:
        raise UserError(f"{place}: {error.message}", error.hint) from None


def _mentions(line: InstallRequirement, path: Path) -> list[Listed]:
    place, marker = f"{path}: line {line.line_number}", str(line.marker) if line.marker else None
    if not line.link:
        return [replace(each, marker=marker) for each in one(str(line.req), place)]
    source = ELSEWHERE if line.is_archive or line.link.scheme not in ("", "file") else A_FOLDER
    name = line.name or re.split(r"-\d|[@\[]|\.git\b", line.link.filename)[0]
    return [Listed(canonicalize_name(name), place, source=source, marker=marker, guessed=not line.name)]


def _refused(line: InvalidRequirementLine, path: Path) -> list[Listed]:
    place, first = f"{path}: line {line.line_number}", re.split(r"[\s=]", line.line.strip())[0]
    # Passing over a misspelt `--requirement` would hide a whole file.
    if first.startswith("-"):
        raise UserError(f"{place}: `{first}` is not an option of a requirements file, or has no valid value")
    return words(line.line, place)


def words(text: str, place: str) -> list[Listed]:
    """Of a text that cannot be read, each word may be a package."""
    return [Listed(canonicalize_name(word), place, unread=True) for word in re.findall(r"\w[\w.-]*", text)]
