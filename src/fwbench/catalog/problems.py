"""What is wrong with a file that fits its schema."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fwbench.catalog.app import App
from fwbench.catalog.formats import beyond_format_1
from fwbench.catalog.scenario import ScenarioFile
from fwbench.errors import UserError


class Problem(NamedTuple):
    key: str
    cause: str
    hint: str


def refuse(path: Path, problems: Iterable[Problem]) -> None:
    for problem in problems:
        raise UserError(f"{path}: `{problem.key}`: {problem.cause}", problem.hint)


def format_problems(file: App | ScenarioFile) -> Iterator[Problem]:
    if file.format != 1:
        return
    for key in beyond_format_1(file):
        yield Problem(key, "this needs format 2", "write `format = 2`")
    if isinstance(file, ScenarioFile) and not file.control.expect:
        hint = "add it, or write `format = 2` to have it derived from the script"
        yield Problem("control.expect", "is missing", hint)
