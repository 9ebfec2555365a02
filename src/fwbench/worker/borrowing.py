"""Importing from the user's virtualenv what the environment of an upgrade lacks."""

import importlib.metadata
import os
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


def borrow(folders: Sequence[str]) -> None:
    """A package that is installed here too lends no file: a module that its new release dropped must be gone."""
    theirs = [each for each in folders if each not in sys.path]
    if not theirs:
        return
    own = set(map(_name, importlib.metadata.distributions()))
    superseded = {
        str(each.locate_file(file))
        for each in importlib.metadata.distributions(path=theirs)
        if _name(each) in own
        for file in each.files or ()
    }
    inside = tuple(each + os.sep for each in theirs)

    class Finder(PathFinder):
        @classmethod
        def find_spec(
            cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
        ) -> ModuleSpec | None:
            spec = super().find_spec(fullname, path, target)
            if spec is None or spec.origin not in superseded:
                return spec
            rest = [each for each in path or sys.path if not (each + os.sep).startswith(inside)]
            return super().find_spec(fullname, rest, target)

    sys.path += theirs
    sys.meta_path[:] = [Finder if each is PathFinder else each for each in sys.meta_path]


def _name(distribution: importlib.metadata.Distribution) -> str:
    return re.sub(r"[-_.]+", "-", distribution.name or "").lower()
