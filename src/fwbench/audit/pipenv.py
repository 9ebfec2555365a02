"""`Pipfile` and `Pipfile.lock`. Both have a table for each group, which maps names to what is wanted."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fwbench.audit import requirements
from fwbench.audit.locks import NOT_AN_INDEX
from fwbench.audit.packages import Listed

__all__ = ["read"]

_NO_GROUP = ("_meta", "pipenv", "requires", "scripts")


def read(path: Path, data: dict[str, Any]) -> list[Listed]:
    return [each for text in _requirements(data) for each in requirements.one(text, str(path))]


def _requirements(data: dict[str, Any]) -> Iterator[str]:
    groups = (each for key, each in data.items() if key not in _NO_GROUP and isinstance(each, dict))
    for name, wanted in (item for group in groups for item in group.items()):
        table = wanted if isinstance(wanted, dict) else {"version": wanted}
        allowed = "@ file:elsewhere" if NOT_AN_INDEX & table.keys() else table.get("version", "*")
        text = name if allowed == "*" else f"{name} {allowed}"
        yield f"{text} ; {table['markers']}" if "markers" in table else text
