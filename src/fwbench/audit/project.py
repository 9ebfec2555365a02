"""Where an audit learns which packages a project uses: from its files, its virtualenv, or an interpreter."""

import json
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from fwbench.audit import locks, pipenv, pyproject, requirements
from fwbench.audit.packages import ELSEWHERE, Listed
from fwbench.envs.interpreters import ask, find_interpreter
from fwbench.errors import UserError
from fwbench.files import parse_json, parse_toml, read_text, read_toml

__all__ = ["INSTEAD", "Project", "below", "of_interpreter", "of_path"]

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "pylock.*.toml", "Pipfile.lock")
# With the locks, these make a folder a project.
_MAIN = ("pyproject.toml", "requirements.txt", "Pipfile")
_DECLARED = (
    *_MAIN,
    "requirements.lock",
    "*requirements*.txt",
    "requirements/*.txt",
    "*requirements*.in",
    "requirements/*.in",
)
_UNREADABLE = ("setup.py", "setup.cfg", "environment.yml", "environment.yaml")
# No line of a requirements file opens a table. The name decides little: Rye's is `requirements.lock`.
_TABLE = re.compile(r"^[ \t]*\[", re.MULTILINE)
INSTEAD = "export it as a requirements file, or audit what is installed: `fwbench audit --interpreter PATH`"
_PATHS = "import sys; sys.path[:] = filter(None, sys.path); import json; print('\\n' + json.dumps(sys.path))"


class Project(NamedTuple):
    given: Path
    folder: Path
    """The same as `given`, if that is the project's folder."""
    listings: Sequence[Sequence[Listed]]
    """One for each file or virtualenv, the most exact first."""
    installed: Sequence[Listed]
    complete: bool
    """One of the listings has the dependencies' own dependencies too."""
    unread: Sequence[Listed] = ()
    """The words of the files that may ask for a package, and that only an installer can read."""

    def agents(self) -> dict[str, Path]:
        """Its `fwbench.toml`, if it has one, under the name of the agent's framework."""
        path = self.folder / "fwbench.toml"
        return {str(read_toml(path).get("adapter")): path} if path.is_file() else {}


def of_path(path: Path) -> Project:
    if not path.is_dir():
        listing, locked = _read(path)
        return Project(path, path.parent, [listing], _venv(path.parent), locked)
    installed = _venv(path)
    exact, declared = ([_read(each)[0] for each in _files(path, names)] for names in (_LOCKS, _DECLARED))
    others = [] if exact or installed else _files(path, _UNREADABLE)
    if not (exact or installed or declared or others) and len(inner := below(path, "*/")) == 1:
        return of_path(inner[0])  # such as `backend/`, beside a front end
    unread = [word for each in others for word in requirements.words(read_text(each), str(each))]
    return Project(path, path, [*exact, installed, *declared], installed, bool(exact or installed), unread)


def of_interpreter(given: Path) -> Project:
    """The interpreter is asked where it looks for packages. None of them is imported."""
    answer = (ask(find_interpreter(given), "-B", "-c", _PATHS) or "").rstrip().rpartition("\n")[2]
    try:
        installed = _installed(json.loads(answer), given)
    except (ValueError, TypeError):
        raise UserError(f"{given}: not a working Python", "give one such as `.venv/bin/python`") from None
    return Project(given, Path(), [installed], installed, complete=True)


def below(folder: Path, *depths: str) -> list[Path]:
    """The projects in subfolders. Each depth is a pattern, such as `*/*/`."""
    files = _files(folder, (depth + name for depth in depths for name in (*_LOCKS, *_MAIN)))
    found = {each.parent for each in files}
    return sorted(
        each for each in found if not any(it.startswith(".") for it in each.relative_to(folder).parts)
    )


def _files(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return list(dict.fromkeys(path for pattern in patterns for path in sorted(folder.glob(pattern))))


def _read(path: Path) -> tuple[list[Listed], bool]:
    """With whether it is a lock."""
    text = read_text(path, requirements.MAX_BYTES)
    if text.lstrip().startswith("{"):
        if "_meta" not in (data := parse_json(text, path)):
            raise UserError(f"{path}: of JSON files, `audit` reads only Pipenv's lock", INSTEAD)
        return pipenv.read(path, data), True
    if path.name in _UNREADABLE or path.suffix in (".yml", ".yaml"):
        raise UserError(f"{path}: `audit` cannot read this kind of file", INSTEAD)
    if path.name == "Pipfile":
        return pipenv.read(path, parse_toml(text, path)), False
    if not (path.suffix == ".toml" or path.name in _LOCKS or _TABLE.search(text)):
        return requirements.read(path, text), False
    data = parse_toml(text, path)
    if path.name == "pyproject.toml" or (data.keys() & {"project", "tool"} and "lock-version" not in data):
        return pyproject.read(path, data), False
    return locks.read(path, data), True


def _venv(folder: Path) -> list[Listed]:
    """Its Python is not started: the folder may be somebody else's."""
    venv = folder / ".venv"
    return _installed(_files(venv, ["lib/*/site-packages", "Lib/site-packages"]), venv)


def _installed(folders: Iterable[object], place: Path) -> list[Listed]:
    found: dict[str, Listed] = {}
    for each in distributions(path=list(map(str, folders))):
        metadata = each.metadata.json
        name, version = (
            canonicalize_name(str(metadata.get("name", ""))),
            str(metadata.get("version", "unknown")),
        )
        source = ELSEWHERE if each.read_text("direct_url.json") else None
        found.setdefault(name, Listed(name, str(place), version, source=source))  # An import finds the first.
    return list(found.values())
