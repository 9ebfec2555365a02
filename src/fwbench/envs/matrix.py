"""The matrix: `matrix.toml` names the frameworks, and `frameworks/NAME.toml` describes each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fwbench.envs import format1
from fwbench.envs.features import Name
from fwbench.envs.framework import REFERENCE, Framework, Pin
from fwbench.errors import unknown
from fwbench.files import read_toml
from fwbench.resources import data_path
from fwbench.schema import Strict, validate

__all__ = ["ALL", "DEFAULT", "REFERENCE", "Framework", "Matrix", "Pin", "load_matrix"]

ALL = "all"
DEFAULT = "default"


class _Entry(Strict):
    format: Literal[2]
    frameworks: list[Name]


@dataclass(frozen=True)
class Matrix:
    frameworks: dict[str, Framework]
    folder: Path

    @property
    def tags(self) -> set[str]:
        return {ALL} | {tag for each in self.frameworks.values() for pin in each.pins for tag in pin.tags}

    def framework(self, name: str) -> Framework:
        if name not in self.frameworks:
            raise unknown("framework", name, self.frameworks)
        return self.frameworks[name]

    def lock_path(self, environment: str) -> Path:
        return self.folder / "locks" / f"{environment}.txt"


def load_matrix(path: Path | None = None) -> Matrix:
    path = path or data_path("matrix") / "matrix.toml"
    data, folder = read_toml(path), path.absolute().parent
    if data.get("format") == 1:
        return Matrix(format1.migrate(data, path), folder)
    names = validate(_Entry, data, path, newest_format=2).frameworks
    files = {name: path.parent / "frameworks" / f"{name}.toml" for name in names}
    return Matrix({name: validate(Framework, read_toml(file), file) for name, file in files.items()}, folder)
