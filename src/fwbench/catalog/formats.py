"""The versions of app and scenario files. Format 2 only adds to format 1."""

from collections.abc import Iterator
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, Field

from fwbench.catalog.arguments import Argument
from fwbench.catalog.phases import PHASES

NEWEST: Final = 2
Format = Annotated[Literal[1, 2], Field(description="A file that says 1 may use nothing that 2 added.")]
SINCE_2 = Field(json_schema_extra={"since": 2})
"""Marks a key that format 2 added: `Annotated[…, SINCE_2]`."""
_HOLD_VALUES = ("args", "reworded", "after", "old", "new", "accepts")
_NEWER_WORDS = {
    "kill": {"after-denial"},
    "hold": {"reply"},
    "answer": {"always"},
    "returns": {""},
    "rule": {"not-denied", "only-after", "none-after-error"},
    "phases": {name for name, kind in PHASES.items() if kind.since == 2},
}


def beyond_format_1(value: Any, place: str = "") -> Iterator[str]:
    """The places in a validated file that format 1 has no room for."""
    if isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            if name in value.model_fields_set:
                inner, key = getattr(value, name), f"{place}.{name}".lstrip(".")
                if field.json_schema_extra == SINCE_2.json_schema_extra:
                    yield key
                elif name in _NEWER_WORDS and not hasattr(value, "turns"):
                    if _NEWER_WORDS[name].intersection(inner if isinstance(inner, list) else [inner]):
                        yield key
                elif name in _HOLD_VALUES:
                    kinds = ("array", "object") if hasattr(value, "parameters") else ()
                    for at, each in _entries(inner, key):
                        if isinstance(each, Argument | list | dict | None) or each in kinds:
                            yield at
                else:
                    yield from beyond_format_1(inner, key)
    for at, each in _entries(value, place):
        yield from beyond_format_1(each, at)


def _entries(value: Any, place: str) -> list[tuple[str, Any]]:
    if isinstance(value, dict):
        return [(f"{place}.{name}", each) for name, each in value.items()]
    if isinstance(value, list):
        return [(f"{place}[{index}]", each) for index, each in enumerate(value)]
    return []
