"""The dependencies that a `pyproject.toml` declares, with its extras and groups, also in Poetry's tables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from fwbench.audit import requirements
from fwbench.audit.locks import NOT_AN_INDEX
from fwbench.audit.packages import ELSEWHERE, Listed

__all__ = ["read"]


def read(path: Path, data: dict[str, Any]) -> list[Listed]:
    uv = _table(data, "tool", "uv")
    foreign = {
        canonicalize_name(name)
        for name, sources in _table(uv, "sources").items()
        if any(isinstance(each, dict) and NOT_AN_INDEX & each.keys() for each in _several(sources))
    }
    found = [
        # Two groups may never be installed together, so each is a condition like a marker.
        replace(each, marker=" and ".join(filter(None, [each.marker, group and f"with {group}"])) or None)
        for group, texts in _groups(data)
        for text in _several(texts)
        if isinstance(text, str)
        for each in requirements.one(text, str(path))
    ]
    for text in _several(uv.get("constraint-dependencies")):
        found += [replace(each, constraint=True) for each in requirements.one(str(text), str(path))]
    return [replace(each, source=ELSEWHERE) if each.name in foreign else each for each in found]


def _groups(data: dict[str, Any]) -> Iterator[tuple[str | None, Any]]:
    yield None, _table(data, "project").get("dependencies")
    yield from _table(data, "project", "optional-dependencies").items()
    yield from _table(data, "dependency-groups").items()
    yield "dev", _table(data, "tool", "uv").get("dev-dependencies")
    poetry = _table(data, "tool", "poetry")
    for group, table in [(None, poetry), *_table(poetry, "group").items()]:
        for name, wanted in _table(table, "dependencies").items():
            yield group, [_from_poetry(name, each) for each in _several(wanted)]


def _from_poetry(name: str, wanted: Any) -> str:
    table = wanted if isinstance(wanted, dict) else {"version": wanted}
    if NOT_AN_INDEX & table.keys():
        return f"{name} @ file:elsewhere"
    parts = [each.strip() for each in str(table.get("version", "*")).split(",")]
    text = name + ",".join(_standard(each) for each in parts if each != "*")
    return f"{text}; {table['markers']}" if "markers" in table else text


def _standard(limit: str) -> str:
    """`^` keeps the first number that is not zero, and `~` the first two."""
    if found := re.fullmatch(r"([~^]) *(\d+(?:\.\d+)*)(.*)", limit):
        numbers = found[2].split(".")
        zeros = next((place for place, each in enumerate(numbers) if each != "0"), len(numbers))
        kept = numbers[: zeros + 1 if found[1] == "^" else 2]
        return f">={found[2]}{found[3]},=={'.'.join(kept)}.*"
    return f"=={limit}" if limit[:1].isdigit() else limit


def _table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
