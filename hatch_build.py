"""Puts the data files and the commit into wheels and sdists, where `fwbench.resources` looks for them."""

import json
import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DATA = ("gallery", "matrix", "scenarios", "reports/baseline.json", "reports/history")


class DataHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        root = Path(self.root)
        resources = runpy.run_path(str(root / "src" / "fwbench" / "resources.py"))
        commit, dirty = resources["project_commit"](root)
        stamp = Path(self._scratch.name, resources["STAMP"])
        stamp.write_text(json.dumps({"format": 1, "commit": commit, "dirty": dirty}), encoding="utf-8")

        prefix = "fwbench/_data/" if self.target_name == "wheel" else ""
        included = {stamp.name: stamp} | {name: root / name for name in DATA if (root / name).exists()}
        build_data["force_include"] |= {str(path): prefix + name for name, path in included.items()}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
