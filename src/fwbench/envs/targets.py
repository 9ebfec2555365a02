"""Targets: from `NAME`, `NAME==VERSION` or `NAME@PATH`, and any companions after it, to copies of a framework."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from fwbench.envs import cache, index, sources
from fwbench.envs.kinds import KINDS
from fwbench.envs.matrix import ALL, Framework, Matrix, Pin
from fwbench.errors import UserError

_COMPANION = r"\s*([A-Za-z0-9][A-Za-z0-9._-]*)\s*==\s*([^\s,/]+)\s*"


@dataclass(frozen=True)
class Copy:
    """One copy of a framework: a release, or the files at `source`."""

    name: str
    version: str
    target: str
    pin: Pin | None = None
    source: Path | None = None
    held: tuple[tuple[str, str], ...] = ()
    """The companions that the target pins, with their versions, sorted."""

    @property
    def id(self) -> str:
        own = self.version
        if self.source:
            own = f"local-{hashlib.sha256(os.fsencode(self.source)).hexdigest()[:8]}"
        return "-".join([self.name, own, *(f"with-{name}-{version}" for name, version in self.held)])


def pinned(name: str, framework: Framework, pin: Pin) -> Copy:
    return Copy(
        name, pin.version, f"{name}=={pin.version}" if KINDS[framework.source].published else name, pin
    )


def copies(matrix: Matrix, target: str, tags: Sequence[str] = ()) -> list[Copy]:
    """`tags` narrow a target that names no release."""
    head, companions = _split(target)
    found = _copies(matrix, head, tags)
    framework = matrix.frameworks[found[0].name]
    held: dict[str, str] = {}
    for package, version in companions:
        if not KINDS[framework.source].published:
            raise UserError(f"`{target}`: {framework.title} has no companions", f"write `{head}`")
        if package in held or package == canonicalize_name(framework.distribution):
            raise UserError(f"`{target}` names `{package}` twice", "give each package one version")
        held[package] = _version(target, package, version, f"write `{package}==1.2.3` or `{package}==latest`")
    pairs = tuple(sorted(held.items()))
    return [_published(framework, replace(copy, held=pairs)) for copy in found]


def _split(target: str) -> tuple[str, list[tuple[str, str]]]:
    head, *parts = target.split(",")
    if "@" in head:
        # A path may hold commas of its own.
        while parts and not all(re.fullmatch(_COMPANION, part) for part in parts):
            head += f",{parts.pop(0)}"
    companions = []
    for part in parts:
        if not (match := re.fullmatch(_COMPANION, part)):
            raise UserError(f"`{target}`: `{part}` does not pin a companion", "write `,PACKAGE==VERSION`")
        companions.append((str(canonicalize_name(match[1])), match[2]))
    return head, companions


def _copies(matrix: Matrix, target: str, tags: Sequence[str]) -> list[Copy]:
    head, at, path = target.partition("@")
    name, equals, version = (head, "", "") if at else target.partition("==")
    if name not in matrix.frameworks and any(sign in name for sign in "=<>~!"):
        raise UserError(f"`{target}` is not a target", "write `NAME`, `NAME==VERSION` or `NAME@PATH`")
    framework = matrix.framework(name)
    kind = KINDS[framework.source]
    if at:
        source, version = kind.locate(sources.existing(path), framework.distribution)
        framework.require_supported(version)
        return [Copy(name, version, target, source=source)]
    if not equals:
        pins = [pin for pin in framework.pins if not tags or {ALL, *pin.tags} & set(tags)]
        if not pins:
            raise UserError(f"no pin of `{name}` has the tag `{tags[0]}`", "leave out `--tag`")
        return [pinned(name, framework, pin) for pin in pins]

    bundled, newest = not kind.published, framework.newest.version
    hint = f"write `{name}=={newest}` or `{name}==latest`"
    version = (
        newest if bundled and version == "latest" else _version(target, framework.distribution, version, hint)
    )
    if pin := framework.pin(version):
        return [pinned(name, framework, pin)]
    if bundled:
        raise UserError(
            f"`{target}`: this fwbench ships {framework.title} {newest}",
            f"measure another one with `{name}@PATH`",
        )
    framework.require_supported(version)
    return [Copy(name, version, f"{name}=={version}")]


def _version(target: str, package: str, text: str, hint: str) -> str:
    if text == "latest":
        return index.package_releases(package)[-1].version
    try:
        return str(Version(text))
    except InvalidVersion:
        raise UserError(f"`{target}`: `{text}` is not a version", hint) from None


def _published(framework: Framework, copy: Copy) -> Copy:
    """With each version as the index spells it. What has been built before needs no index."""
    if not cache.is_built(copy.id):
        held = tuple((name, index.release(name, version).version) for name, version in copy.held)
        copy = replace(copy, held=held)
        if not (copy.pin or copy.source):
            version = index.release(framework.distribution, copy.version).version
            copy = replace(copy, version=version, target=f"{copy.name}=={version}")
    return replace(copy, target=",".join([copy.target, *map("==".join, copy.held)]))
