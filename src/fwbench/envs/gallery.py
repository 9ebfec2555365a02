"""The gallery's apps, and the environment that each runs in."""

import ast
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ConfigDict, Field

from fwbench.envs import packages
from fwbench.envs.features import Companions
from fwbench.envs.matrix import Matrix
from fwbench.envs.selection import select
from fwbench.envs.spec import Spec
from fwbench.files import read_text, read_toml
from fwbench.resources import data_path
from fwbench.schema import Strict, validate

PREFIX = "gallery-"
"""Begins the name of an app's configuration."""


class _Needs(Strict):
    model_config = ConfigDict(extra="ignore")
    requires: Companions = Field(default_factory=list)


@dataclass(frozen=True)
class GalleryApp:
    file: Path
    """Its `fwbench.toml`."""

    @property
    def name(self) -> str:
        return self.file.parent.name

    @property
    def config(self) -> str:
        return PREFIX + self.name

    @property
    def program(self) -> str:
        return read_text(self.file.with_name("agent.py"))

    @property
    def requires(self) -> list[str]:
        return validate(_Needs, read_toml(self.file), self.file).requires

    @property
    def sentence(self) -> str:
        """What it shows, from its program's docstring."""
        docstring = ast.get_docstring(ast.parse(self.program)) or self.config
        return " ".join(docstring.partition("\n\n")[0].split())


def frameworks() -> list[str]:
    """Those that have a folder. A stored report may call its framework anything."""
    return [path.name for path in data_path("gallery").glob("*")]


def apps(framework: str) -> list[GalleryApp]:
    return list(map(GalleryApp, sorted((data_path("gallery") / framework).glob("*/fwbench.toml"))))


def environment(matrix: Matrix, release: Spec, app: GalleryApp) -> Spec:
    """`release` is the environment of `reference`. On the newest pin, the app's packages are locked too."""
    spec = packages.beside(release, app.requires)
    if spec is release or not release.lock or release.version != _newest(matrix, release.framework):
        return spec
    # Two apps may require one package with different bounds or extras.
    digest = hashlib.sha256(" ".join(spec.requirements).encode()).hexdigest()[:6]
    return replace(spec, lock=matrix.lock_path(f"gallery/{spec.id}-{digest}"), pinned=True)


def newest_pins(matrix: Matrix) -> list[str]:
    """As targets, for the frameworks that have a gallery."""
    return [f"{name}=={_newest(matrix, name)}" for name in matrix.frameworks if apps(name)]


def locked_environments(matrix: Matrix) -> list[Spec]:
    """Those that only the gallery needs."""
    found = (
        (release, environment(matrix, release, app))
        for target in newest_pins(matrix)
        for release in select(matrix, [target])
        for app in apps(release.framework)
    )
    return list({spec.lock: spec for release, spec in found if spec is not release}.values())


def _newest(matrix: Matrix, framework: str) -> str:
    return matrix.frameworks[framework].newest.version
