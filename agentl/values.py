"""Values, their types and their provenance labels.

Inside a run, data is plain JSON data that nothing mutates, and `None` means unknown.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Sources = frozenset[str]

NO_SOURCES: Sources = frozenset()
DECLARED: Sources = frozenset({"DECLARED"})
OBSERVED: Sources = frozenset({"OBSERVED"})
RUNTIME: Sources = frozenset({"RUNTIME"})
TOOL: Sources = frozenset({"TOOL"})
LLM: Sources = frozenset({"LLM"})
DELEGATE: Sources = frozenset({"DELEGATE"})
EXTERNAL: Sources = frozenset({"EXTERNAL"})
UNKNOWN: Sources = frozenset({"UNKNOWN"})
TRUSTED = DECLARED | OBSERVED | RUNTIME
UNTRUSTED = TOOL | LLM | DELEGATE | EXTERNAL | UNKNOWN

RISKS = {
    name: rank for rank, name in enumerate(("NONE", "INFO", "LOW", "MEDIUM", "HIGH", "SEVERE", "CRITICAL"))
}

MAX_VALUE_DEPTH = 32
MAX_VALUE_ITEMS = 100_000
MAX_VALUE_CHARACTERS = 10_000_000
MAX_INT_BITS = 256


class Symbol(str):
    """A bare name such as `yes` or `HIGH`. It equals the string of the same spelling."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Symbol({str.__repr__(self)})"


class Value(NamedTuple):
    """Data and the set of its sources. One set covers the whole of a list or record."""

    data: Any
    sources: Sources

    def under(self, sources: Sources) -> Value:
        return self if sources <= self.sources else Value(self.data, self.sources | sources)


UNSET = Value(None, UNKNOWN)

_SYMBOL = re.compile(r"\w[\w.-]*")

# `type(...) is`, since `isinstance(True, int)` holds and a Bool is not a Number.
TYPES: dict[str, Callable[[Any], bool]] = {
    "String": lambda data: type(data) is str,
    "Number": lambda data: type(data) in (int, float),
    "Int": lambda data: type(data) is int,
    "Bool": lambda data: type(data) is bool,
    "Symbol": lambda data: type(data) is str and _SYMBOL.fullmatch(data) is not None,
    "List": lambda data: type(data) is list,
}

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def same(left: Any, right: Any) -> bool:
    """Structural equality in which `true` is not `1`."""
    if type(left) is list and type(right) is list:
        return len(left) == len(right) and all(map(same, left, right))
    if type(left) is dict and type(right) is dict:
        return left.keys() == right.keys() and all(same(item, right[key]) for key, item in left.items())
    return (type(left) is bool) == (type(right) is bool) and bool(left == right)


def plain(data: object) -> Any:
    """A private copy of `data` made of exact JSON types, or `None` if it has none within the limits.

    Everything that enters a run passes through here, so a value is the same live and read from a journal,
    and no host object with its own `__eq__` ever meets a guard.
    """
    try:
        return _Copier().copy(data, 0)
    except ValueError:
        return None


def flaw(name: str, data: object) -> str:
    """Why `plain` has no copy of `data`, and where in it; empty if it has one."""
    try:
        _Copier().copy(data, 0)
    except _Flaw as found:
        return f"`{name}{found.where}` {found}"
    except ValueError:
        return f"`{name}` is not JSON data"
    return ""


class _Flaw(ValueError):
    where = ""


class _Copier:
    def __init__(self) -> None:
        self.items = 0
        self.characters = 0

    def copy(self, data: object, depth: int) -> Any:
        self.items += 1
        if depth > MAX_VALUE_DEPTH:
            raise _Flaw(f"is nested more than {MAX_VALUE_DEPTH} levels deep")
        if self.items > MAX_VALUE_ITEMS:
            raise _Flaw(f"is beyond the limit of {MAX_VALUE_ITEMS:,} items")
        if data is None or data is True or data is False:
            return data
        if isinstance(data, str):
            return self.text(data)
        if isinstance(data, int):
            if int.bit_length(data) > MAX_INT_BITS:
                raise _Flaw(f"has more than {MAX_INT_BITS} bits")
            return int.__int__(data)
        if isinstance(data, float):
            if not math.isfinite(data):
                raise _Flaw("is not a finite number")
            return float.__float__(data)
        if isinstance(data, list | tuple):
            return [self.part(index, item, depth) for index, item in enumerate(data)]
        if isinstance(data, Mapping):
            if not all(isinstance(key, str) for key in data):
                raise _Flaw("has a key that is not text")
            return {self.text(key): self.part(key, data[key], depth) for key in sorted(data)}
        raise _Flaw(f"is a {type(data).__name__}, which is not JSON data")

    def part(self, key: int | str, data: object, depth: int) -> Any:
        try:
            return self.copy(data, depth + 1)
        except _Flaw as found:
            found.where = f"[{canonical(key)[:40]}]{found.where}"
            raise

    def text(self, data: str) -> str:
        text = str.__str__(data)
        self.characters += len(text)
        if self.characters > MAX_VALUE_CHARACTERS:
            raise _Flaw(f"is beyond the limit of {MAX_VALUE_CHARACTERS:,} characters")
        if not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError:  # Surrogates do not survive a trip through JSON.
                raise _Flaw("is not valid Unicode") from None
        return text
