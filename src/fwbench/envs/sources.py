"""Code that does not come from an index: the wheel or checkout of `name@PATH`."""

import hashlib
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from fwbench.errors import UserError
from fwbench.files import read_toml
from fwbench.resources import git

UNKNOWN_VERSION = "0+local"
_MONOREPO_DEPTH = 3
_GENERATED = ("__pycache__", "build", "dist", "node_modules")


def existing(text: str) -> Path:
    if not text:
        raise UserError("the path after `@` is missing", "name a checkout or a wheel")
    path = Path(text).expanduser().resolve()
    if not path.exists():
        raise UserError(f"{text}: no such file or folder")
    return path


def find_project(path: Path, distribution: str) -> tuple[Path, str]:
    """The folder at or below `path` that declares `distribution`, and its version."""
    for folder in _folders(path, _MONOREPO_DEPTH):
        try:
            name, version = declared(folder)
        except UserError:
            # Repositories keep templates that are not valid TOML until they are filled in.
            if folder == path:
                raise
            continue
        if name == canonicalize_name(distribution):
            return folder, version
    raise UserError(
        f"{path}: no `pyproject.toml` here or below declares `{distribution}`", "name its checkout or a wheel"
    )


def fingerprint(source: Path) -> str:
    """Changes whenever the code at `source` does."""
    if source.is_file():
        return hashlib.sha256(source.read_bytes()).hexdigest()
    digest = hashlib.sha256()
    for path in _files(source):
        status = path.stat()
        digest.update(os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}\n"))
    return digest.hexdigest()


def checkout_commit(source: Path) -> tuple[str | None, bool]:
    """A framework's commit, if the repository around `source` really tracks it."""
    if source.is_file() or not git(source, "ls-files", "pyproject.toml"):
        return None, False
    commit = git(source, "rev-parse", "--verify", "HEAD")
    return commit, commit is not None and git(source, "status", "--porcelain", "--", ".") != ""


def package_files(source: Path, package: str) -> dict[str, bytes]:
    """A top-level package in a folder or wheel, by path under site-packages."""
    if source.is_dir():
        return {path.relative_to(source).as_posix(): path.read_bytes() for path in _files(source / package)}
    with zipfile.ZipFile(source) as wheel:
        names = [name for name in wheel.namelist() if name.startswith(f"{package}/") and name[-1] != "/"]
        return {name: wheel.read(name) for name in names if ".." not in name.split("/")}


def read_wheel(path: Path) -> tuple[str, str, list[str]]:
    """Its distribution, its version and its members."""
    try:
        name, version, _, _ = parse_wheel_filename(path.name)
        with zipfile.ZipFile(path) as wheel:
            return name, str(version), wheel.namelist()
    except (InvalidWheelFilename, zipfile.BadZipFile):
        raise UserError(f"{path}: not a wheel", "name a `.whl` file or a checkout") from None
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from None


def declared(folder: Path) -> tuple[str | None, str]:
    path = folder / "pyproject.toml"
    data = read_toml(path) if path.is_file() else {}
    tool = data.get("tool")
    for table in (data.get("project"), tool.get("poetry") if isinstance(tool, dict) else None):
        if isinstance(table, dict) and "name" in table:
            return canonicalize_name(str(table["name"])), str(table.get("version", UNKNOWN_VERSION))
    return None, UNKNOWN_VERSION


def _is_source(folder: Path) -> bool:
    generated = folder.name.startswith(".") or folder.name.endswith(".egg-info")
    if folder.name in _GENERATED and not (folder / "__init__.py").exists():
        return False
    return not generated and not os.path.lexists(folder / "pyvenv.cfg")


def _folders(root: Path, depth: int) -> Iterator[Path]:
    """Nearest first."""
    level = [root]
    for _ in range(depth + 1):
        yield from level
        level = [each for folder in level for each in sorted(folder.glob("*/")) if _is_source(each)]


def _files(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(name for name in inner if _is_source(Path(folder, name)))
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)
