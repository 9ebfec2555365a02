"""Whether a virtualenv holds what was asked for. Only the names of folders are read, so every run can afford it."""

import re
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from fwbench.errors import UserError


def mismatch(venv: Path, requirements: str, complete: bool) -> str | None:
    """The first difference. With `complete`, a package that is not among `requirements` is one."""
    installed: dict[str, list[str]] = {}
    for folder in venv.glob("lib/*/site-packages/*.dist-info"):
        package, _, version = folder.stem.rpartition("-")
        installed.setdefault(canonicalize_name(package), []).append(version)
    python, expected = _markers(venv), set()
    for wanted in map(_requirement, requirements.splitlines()):
        if wanted.marker is None or wanted.marker.evaluate(python):
            expected.add(name := str(canonicalize_name(wanted.name)))
            found = installed.get(name, [])
            if len(found) != 1 or not wanted.specifier.contains(found[0], prereleases=True):
                return f"it has {name} {' and '.join(found) or 'in no version'}, not {name}{wanted.specifier}"
    unasked = sorted(installed.keys() - expected) if complete else []
    return f"it has {unasked[0]}, which was not asked for" if unasked else None


def _requirement(line: str) -> Requirement:
    try:
        return Requirement(line)
    except InvalidRequirement:
        raise UserError(f"the lock's line `{line}` is not a requirement", "run `fwbench lock`") from None


def _markers(venv: Path) -> dict[str, str]:
    """Where the virtualenv's Python can differ from the running one."""
    lines = (venv / "pyvenv.cfg").read_text(encoding="utf-8", errors="replace")
    settings = dict(re.findall(r"(?m)^(\w+) = (.*)$", lines))
    version, implementation = settings.get("version_info", "0"), settings.get("implementation", "")
    return {
        "python_full_version": version,
        "python_version": ".".join(version.split(".")[:2]),
        "platform_python_implementation": implementation,
        "implementation_name": implementation.lower(),
    }
