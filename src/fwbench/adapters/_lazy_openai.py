"""Has the `openai` client import each of its types and APIs when it is first named.

Its packages re-export more than a thousand modules, of which a run uses a few dozen. Building the rest is up to a third
of a framework's import. The classes are the same ones, and no framework is touched.
"""

import ast
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_PACKAGES = ("openai.types.", "openai.resources.")


def install() -> None:
    """To be called before the client is imported."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not f"{name}.".startswith(_PACKAGES):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.submodule_search_locations is not None:
            spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        homes = _reexports(self.get_source(self.name) or "")
        if homes is None:
            return super().exec_module(module)

        def attribute(name: str) -> Any:
            if name in homes:
                home, original = homes[name]
                value = getattr(import_module(home, self.name), original)
            elif name.startswith("_") or not PathFinder.find_spec(f"{self.name}.{name}", module.__path__):
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            else:
                value = import_module(f".{name}", self.name)
            setattr(module, name, value)
            return value

        vars(module).update(__getattr__=attribute, __all__=list(homes))
        return None


def _reexports(source: str) -> dict[str, tuple[str, str]] | None:
    """Where each name comes from. None for a package that does anything else."""
    homes: dict[str, tuple[str, str]] = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            continue
        if not isinstance(node, ast.ImportFrom) or not node.module or node.names[0].name == "*":
            return None
        if node.module != "__future__":
            home = "." * node.level + node.module
            homes |= {each.asname or each.name: (home, each.name) for each in node.names}
    return homes
