"""The kinds of source that a framework's code has: `source` in its file of the matrix."""

import json
import zipfile
from pathlib import Path
from typing import Protocol

from packaging.utils import canonicalize_name

from fwbench.envs import index, recipes, sources
from fwbench.envs.matrix import Framework, load_matrix
from fwbench.envs.spec import Spec
from fwbench.errors import UserError
from fwbench.resources import STAMP, agentl_commit, agentl_package, project_commit


class Kind(Protocol):
    published: bool
    """It has releases on the package index, and with them locks and companions."""

    def locate(self, path: Path, distribution: str) -> tuple[Path, str]:
        """The wheel or project folder that `NAME@PATH` means, and the version that it declares."""

    def recipe(self, spec: Spec) -> recipes.Recipe: ...


class Index:
    """A distribution on the package index."""

    published = True

    def locate(self, path: Path, distribution: str) -> tuple[Path, str]:
        if path.is_dir():
            return sources.find_project(path, distribution)
        name, version, _ = sources.read_wheel(path)
        if name != canonicalize_name(distribution):
            raise UserError(f"{path}: a wheel of `{name}`, not of `{distribution}`")
        return path, version

    def recipe(self, spec: Spec) -> recipes.Recipe:
        if spec.source:
            return recipes.built(spec, spec.source)
        return recipes.locked(spec) if spec.lock else recipes.resolved(spec)


class Bundled:
    """A package without dependencies that ships with fwbench. A `PATH` is a checkout or a wheel of fwbench."""

    published = False

    def locate(self, path: Path, distribution: str) -> tuple[Path, str]:
        if not path.is_dir():
            name, version, members = sources.read_wheel(path)
            if f"{distribution}/__init__.py" not in members:
                raise UserError(f"{path}: a wheel of `{name}`, not of `{distribution}`")
            return path, version
        for root in (path, path.parent) if path.name == distribution else (path,):
            if (root / distribution / "__init__.py").is_file():
                return root, sources.declared(root)[1]
        raise UserError(f"{path}: no `{distribution}` package in this folder")

    def recipe(self, spec: Spec) -> recipes.Recipe:
        files = sources.package_files(spec.source or agentl_package().parent, spec.distribution)
        return recipes.copied(spec, files, self._origin(spec.source) if spec.source else agentl_commit())

    def _origin(self, source: Path) -> recipes.Origin:
        if source.is_dir():
            return project_commit(source)
        with zipfile.ZipFile(source) as wheel:
            try:
                stamp = json.loads(wheel.read(f"fwbench/_data/{STAMP}"))
                return stamp["commit"], stamp["dirty"]
            except (KeyError, TypeError, ValueError):
                return None, False


KINDS: dict[str, Kind] = {"index": Index(), "bundled": Bundled()}


def releases(framework: Framework | str) -> list[index.Release]:
    """Oldest version first, without yanked and pre-releases. Never empty."""
    if isinstance(framework, str):
        framework = load_matrix().framework(framework)
    if not KINDS[framework.source].published:
        raise UserError(
            f"{framework.title} has no releases on the package index",
            f"measure a checkout with `{framework.distribution}@PATH`",
        )
    return index.package_releases(framework.distribution)
