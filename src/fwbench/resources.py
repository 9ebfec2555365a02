"""Where the project's own files are, in a checkout and in a wheel, and which commit they came from.

The build hook loads this file too, so at import it needs the standard library only.
"""

import json
import os
import subprocess
from pathlib import Path

__all__ = [
    "STAMP",
    "agentl_commit",
    "agentl_package",
    "cache_dir",
    "data_path",
    "git",
    "project_commit",
]

STAMP = "commit.json"
"""Written into wheels and sdists, which have no repository to ask."""

_PACKAGE = Path(__file__).resolve().parent
_IN_WHEEL = (_PACKAGE / "_data").is_dir()
_ROOT = _PACKAGE / "_data" if _IN_WHEEL else _PACKAGE.parent.parent
_SOURCES = ("agentl", "gallery", "matrix", "oracle", "scenarios", "src")


def data_path(name: str) -> Path:
    """The path of `scenarios`, `matrix`, `gallery`, or a record in `reports`."""
    return _ROOT / name


def agentl_package() -> Path:
    """The folder of the `agentl` package that was installed with this fwbench."""
    return (_PACKAGE.parent if _IN_WHEEL else _ROOT) / "agentl"


def cache_dir() -> Path:
    if chosen := os.environ.get("FWBENCH_CACHE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("fwbench")


def agentl_commit() -> tuple[str | None, bool]:
    """The commit that this installation came from, and whether its sources differed from it."""
    return project_commit(_ROOT)


def project_commit(root: Path) -> tuple[str | None, bool]:
    """As `agentl_commit`, for the copy of this project at `root`. A repository around it is never asked."""
    if not (root / ".git").exists():
        try:
            stamp = json.loads((root / STAMP).read_bytes())
            return stamp["commit"], stamp["dirty"]
        except (OSError, ValueError, KeyError, TypeError):
            return None, False
    commit = git(root, "rev-parse", "--verify", "HEAD")
    if commit is None:
        return None, False
    changed = git(root, "status", "--porcelain", "--untracked-files=no", "--", ".", ":(exclude)reports")
    added = git(root, "ls-files", "--others", "--exclude-standard", "--", *_SOURCES)
    return commit, changed != "" or added != ""


def git(folder: Path, *arguments: str) -> str | None:
    """What git prints in `folder`, or None if it fails or is not installed."""
    # Inside a git hook these name the user's repository, and win over the folder.
    elsewhere = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", str(folder), *arguments],
            env={name: value for name, value in os.environ.items() if name not in elsewhere},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(done.stdout).strip()
