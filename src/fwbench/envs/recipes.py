"""The ways to fill an empty virtualenv."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fwbench.envs import cache, locks, sources
from fwbench.envs.installer import run_uv
from fwbench.envs.spec import Spec

Origin = tuple[str | None, bool]
"""A commit, and whether the files differ from it."""

_REVISION = "\n# 2"
"""Sets apart the environments that were resolved under a user's own uv settings, which no lock can check."""


@dataclass(frozen=True)
class Recipe:
    contents: str
    """Differs whenever `install` would give something else."""
    install: Callable[[cache.Entry], object]
    requirements: str
    """What the result must satisfy, one a line."""
    complete: bool = False
    """The result holds nothing but `requirements`."""
    origin: Origin = (None, False)


def locked(spec: Spec) -> Recipe:
    lock = locks.read_lock(spec)
    return Recipe(lock, lambda entry: _install(entry, lock, "--no-deps"), lock, complete=True)


def resolved(spec: Spec) -> Recipe:
    wanted = "\n".join(spec.requirements)
    return Recipe(
        wanted + _REVISION, lambda entry: _install(entry, wanted, *locks.resolution_flags(spec)), wanted
    )


def built(spec: Spec, source: Path) -> Recipe:
    wanted = "\n".join(spec.requirements)
    # uv keeps the wheel of a folder until its pyproject.toml changes, whatever the code does.
    fresh = f"--reinstall-package={spec.distribution}"
    return Recipe(
        wanted + sources.fingerprint(source) + _REVISION,
        lambda entry: _install(entry, wanted, fresh, private=source),
        "\n".join([spec.distribution, *spec.companions]),
        origin=sources.checkout_commit(source),
    )


def copied(spec: Spec, package: Mapping[str, bytes], origin: Origin) -> Recipe:
    """`package` has its files by their paths under site-packages."""
    name, version = spec.distribution, spec.version
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode()
    files = {**package, f"{name}-{version}.dist-info/METADATA": metadata}
    return Recipe(repr(files), partial(_copy, files), name, complete=True, origin=origin)


def _install(entry: cache.Entry, requirements: str, *flags: str, private: Path | None = None) -> None:
    run_uv("pip", "install", "--python", entry.python, "-r", "-", *flags, stdin=requirements, private=private)


def _copy(files: dict[str, bytes], entry: cache.Entry) -> None:
    site_packages = next(entry.path.glob("lib/*/site-packages"))
    for name, data in files.items():
        path = site_packages / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
