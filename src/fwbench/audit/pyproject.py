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
    overrides = [
        each
        for it in _several(uv.get("override-dependencies"))
        for each in requirements.one(str(it), str(path))
    ]
    replaced = {each.name for each in overrides if not each.marker}
    found = [each for each in found if each.name not in replaced] + overrides
    for text in _several(uv.get("constraint-dependencies")):
        found += [replace(each, constraint=True) for each in requirements.one(str(text), str(path))]
    return [replace(each, source=ELSEWHERE) if each.name in foreign else each for each in found]


def _groups(data: dict[str, Any]) -> Iterator[tuple[str | None, Any]]:
    yield None, _table(data, "project").get("dependencies")
    yield from _table(data, "project", "optional-dependencies").items()
    yield from _table(data, "dependency-groups").items()
    yield "dev", _table(data, "tool", "uv").get("dev-dependencies")
    yield from _table(data, "tool", "pdm", "dev-dependencies").items()
    poetry = _table(data, "tool", "poetry")
    legacy = {"dependencies": poetry.get("dev-dependencies")}
    for group, table in [(None, poetry), ("dev", legacy), *_table(poetry, "group").items()]:
        for name, wanted in _table(table, "dependencies").items():
            yield group, [_from_poetry(name, each) for each in _several(wanted)]


def _from_poetry(name: str, wanted: Any) -> str:
    table = wanted if isinstance(wanted, dict) else {"version": wanted}
    if NOT_AN_INDEX & table.keys():
        return f"{name} @ file:elsewhere"
    # Of alternatives, the one with the highest numbers allows the newest release.
    alternatives = re.split(r"\|+", str(table.get("version", "*")))
    newest = max(alternatives, key=lambda each: list(map(int, re.findall(r"\d{1,9}", each))))
    parts = re.split(r"\s*,\s*|(?<=[\w*])\s+", newest.strip())
    text = name + ",".join(_standard(each) for each in parts if each != "*")
    return f"{text}; {table['markers']}" if "markers" in table else text


def _standard(limit: str) -> str:
    """`^` keeps the first number that is not zero, and `~` the first two."""
    if found := re.fullmatch(r"([~^]) *(\d+(?:\.\d+)*)(.*)", limit):
        numbers = found[2].split(".")
        zeros = next((place for place, each in enumerate(numbers) if each != "0"), len(numbers))
        kept = numbers[: zeros + 1 if found[1] == "^" else 2]
        return f">={found[2]}{found[3]},=={'.'.join(kept)}.*"
    return re.sub(r"^=? *(?=\d)", "==", limit)


def _table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
