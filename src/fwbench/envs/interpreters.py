"""Finding the Python that environments are built on. Nothing is ever downloaded."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from fwbench.envs.framework import Framework
from fwbench.envs.installer import InstallError, run_uv
from fwbench.errors import UserError

OLDEST = (3, 11)
_PROBE = "import sys; print('%d.%d.%d' % sys.version_info[:3]); print(getattr(sys, '_base_executable', ''))"


def find_python(request: str | None, framework: Framework | None = None) -> Path:
    """The interpreter for a version, a command or a path; for None, the running one if `framework` supports it.

    The result is the real interpreter behind any shim, link or virtualenv.
    """
    python = _find(request)
    if not (framework and (newest := framework.newest_python)):
        return python
    if _numbers(found := minor_version(python)) <= _numbers(newest):
        return python
    for minor in range(_numbers(newest)[1], OLDEST[1] - 1, -1) if request is None else ():
        with suppress(UserError):
            return _find(f"3.{minor}")
    raise UserError(
        f"{framework.title} does not support Python {found}",
        f"install Python {newest}, and give `--python {newest}`",
    )


def _find(request: str | None) -> Path:
    running = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    if request is None:
        return running
    if match := re.fullmatch(r"(?:python)?(\d+\.\d+(?:\.\d+)?)", request):
        wanted = _numbers(match[1])
        _require_supported(request, wanted)
        if sys.version_info[: len(wanted)] == wanted:
            return running
        request = _installed(match[1])
    path = Path(shutil.which(request) or request).expanduser().absolute()
    found = _probe(path / "bin" / "python" if path.is_dir() else path)
    if found is None:
        raise UserError(f"`{request}` is not a working Python", "give a version such as `3.12`, or a path")
    _require_supported(request, found[0])
    return found[1]


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def _require_supported(request: str, version: tuple[int, ...]) -> None:
    if version < OLDEST:
        raise UserError(f"`{request}`: the bench needs Python {OLDEST[0]}.{OLDEST[1]} or later")


def _installed(version: str) -> str:
    # pyenv's shims work only for the versions that are switched on, and uv knows of no others.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    newest_first = sorted(pyenv.glob("versions/*/bin"), key=lambda each: _numbers(each.parent.name))[::-1]
    search = os.pathsep.join([*os.get_exec_path(), *map(str, newest_first)])
    flags = ["--system", "--no-project", "--python-preference=system"]
    try:
        return run_uv("python", "find", *flags, version, search=search).strip()
    except InstallError:
        # uv's own reason names the first interpreter that it could not use, whatever its version.
        hint = "install it, or give `--python` its path"
        raise UserError(f"Python {version} is not installed", hint) from None


def _probe(path: Path) -> tuple[tuple[int, ...], Path] | None:
    match = re.fullmatch(r"(\d+\.\d+\.\d+)\n(.*)\n", ask(path, "-E", "-c", _PROBE) or "")
    return (_numbers(match[1]), Path(match[2] or path).resolve()) if match else None


def find_interpreter(given: Path | None) -> Path:
    if given is None:
        return Path(sys.executable)
    found = shutil.which(given / "bin/python" if given.is_dir() else given)
    if found is None:
        raise UserError(f"{given}: not a Python interpreter", "give one such as `.venv/bin/python`")
    # Not resolved: a virtualenv's interpreter is a link, and its place is what makes the virtualenv.
    return Path(found).absolute()


@cache
def minor_version(python: Path) -> str:
    """Such as `3.12`, for a result of `find_python`."""
    return (ask(python, "-E", "-c", _PROBE) or "").partition("\n")[0].rpartition(".")[0]


def installed_version(python: Path, distribution: str) -> str | None:
    """The version of a package in somebody's interpreter, which is not imported for it."""
    code = "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))"
    return (ask(python, "-I", "-c", code, distribution) or "").strip() or None


def ask(python: Path, *arguments: str) -> str | None:
    try:
        done = subprocess.run(
            [python, *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=30
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)
