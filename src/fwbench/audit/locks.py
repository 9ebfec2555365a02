"""The locks of uv, Poetry and PDM, and `pylock.toml`, told apart by what they hold."""

from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from pydantic import BaseModel, ConfigDict, Field

from fwbench.audit.packages import ELSEWHERE, Listed
from fwbench.errors import UserError
from fwbench.schema import validate

__all__ = ["NOT_AN_INDEX", "read"]

NOT_AN_INDEX = {
    "archive",
    "directory",
    "editable",
    "file",
    "git",
    "path",
    "url",
    "vcs",
    "virtual",
    "workspace",
}


class _Package(BaseModel):
    """The keys of all the formats."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    name: str = Field(min_length=1)
    version: str | None = None
    source: dict[str, Any] = {}
    marker: str | None = None
    markers: str | dict[str, str] | None = None
    """Poetry's, by group if they differ."""
    forks: list[str] = Field([], alias="resolution-markers")

    def listed(self, path: Path) -> Listed:
        # uv has the origin as a key of `source`, Poetry as its `type`, and the others as a key of the package.
        words = (
            [str(self.source["type"])] if "type" in self.source else [*self.source, *(self.model_extra or ())]
        )
        given = self.marker or self.markers
        markers = given.values() if isinstance(given, dict) else [given] if given else self.forks
        return Listed(
            canonicalize_name(self.name),
            str(path),
            self.version,
            source=ELSEWHERE if NOT_AN_INDEX.intersection(words) else None,
            marker=" or ".join(dict.fromkeys(markers)) or None,
        )


class _Lock(BaseModel):
    model_config = ConfigDict(defer_build=True)

    package: list[_Package] = []
    packages: list[_Package] = []
    metadata: dict[str, Any] = {}


def read(path: Path, data: dict[str, Any]) -> list[Listed]:
    lock = validate(_Lock, data, path)
    # Where each tool writes the version of its format, and the newest that is known.
    formats = [
        (data.get("version"), 1),
        (data.get("lock-version"), 1),
        (lock.metadata.get("lock-version"), 2),
        (lock.metadata.get("lock_version"), 4),
    ]
    version, newest = next((each for each in formats if each[0]), (None, 0))
    if version is None:
        raise UserError(
            f"{path}: not a lock file, or a truncated one",
            "lock again, or export it as a requirements file",
        )
    if str(version).partition(".")[0] not in map(str, range(1, newest + 1)):
        raise UserError(
            f"{path}: this fwbench does not read version {version} of this kind of lock",
            "upgrade fwbench, or export the lock as a requirements file",
        )
    return [each.listed(path) for each in lock.package or lock.packages]
