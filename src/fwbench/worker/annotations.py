"""The Python annotation that a developer would write for an argument with a given JSON Schema."""

from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal

KINDS = {"string": str, "number": float, "integer": int, "boolean": bool, "array": list, "object": dict}


def annotation(schema: Mapping[str, Any], name: str) -> Any:
    """`name` is for the class of an object."""
    kind, *nullable = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    plain: Any = KINDS[kind]
    if "enum" in schema:
        plain = Literal[tuple(each for each in schema["enum"] if each is not None)]
    elif "items" in schema:
        plain = plain[annotation(schema["items"], name)]
    elif "properties" in schema:
        plain = _typed_dict(schema, name)
    return plain | None if nullable else plain


def _typed_dict(schema: Mapping[str, Any], name: str) -> Any:
    # Before Python 3.12 pydantic refuses `typing.TypedDict`. It depends on the backport, which it accepts.
    typing = import_module("typing_extensions" if find_spec("typing_extensions") else "typing")
    fields = {field: annotation(each, f"{name}_{field}") for field, each in schema["properties"].items()}
    return typing.TypedDict(
        name.title().replace("_", ""),
        {
            field: each if field in schema["required"] else typing.NotRequired[each]
            for field, each in fields.items()
        },
    )
