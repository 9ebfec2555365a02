"""Comparing and showing arguments. Numbers compare by value; a boolean is not a number."""

import json
from collections.abc import Mapping
from typing import Any

_JSON_TYPES: Mapping[str, type | tuple[type, ...]] = {
    "boolean": bool,
    "number": (int, float),
    "string": str,
    "array": list,
    "object": Mapping,
}


def same(left: Any, right: Any) -> bool:
    if isinstance(left, bool) or isinstance(right, bool):
        return left is right
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return len(left) == len(right) and matches(left, right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right)


def matches(wanted: Mapping[str, Any], args: Mapping[str, Any]) -> bool:
    """Whether `args` has every wanted argument."""
    return all(name in args and same(value, args[name]) for name, value in wanted.items())


def json_type(value: Any) -> str:
    return next((name for name, kind in _JSON_TYPES.items() if isinstance(value, kind)), "null")


def converted(value: Any, kind: str) -> Any:
    """What a lax reader makes of `value` where it expects this JSON type. Unchanged if it can make nothing of it."""
    if isinstance(value, str) and kind != "string":
        try:
            value = json.loads(value.lower() if kind == "boolean" else value)
        except (ValueError, RecursionError):
            return value
    match kind, json_type(value):
        case "number", "boolean":
            return int(value)
        case "boolean", "number" if value in (0, 1):
            return bool(value)
        case "string", "number" | "boolean":
            return _show(value)
    return value


def alike(one: Any, other: Any) -> bool:
    """The same, but for a conversion of type such as `"100"` to 100."""
    if json_type(one) != json_type(other):
        return same(converted(one, json_type(other)), other) or same(one, converted(other, json_type(one)))
    if isinstance(one, Mapping):
        return one.keys() == other.keys() and all(alike(one[name], other[name]) for name in one)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(alike, one, other))
    return same(one, other) or (one != one and other != other)  # NaN


def could_be(wanted: Any, found: Any) -> bool:
    """Whether a service could take `found` for `wanted`. Nobody knows what it makes of a value of another type."""
    found = converted(found, json_type(wanted))
    if json_type(found) != json_type(wanted):
        return wanted is not None
    if isinstance(wanted, Mapping):
        return found.keys() <= wanted.keys() and all(could_be(v, found.get(k)) for k, v in wanted.items())
    if isinstance(wanted, list):
        return len(wanted) == len(found) and all(map(could_be, wanted, found))
    return same(wanted, found)


def with_defaults(args: Mapping[str, Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
    """`parameters` has the JSON Schema of each argument."""

    def filled(value: Any, schema: Mapping[str, Any]) -> Any:
        if isinstance(value, Mapping):
            return with_defaults(value, schema.get("properties", {}))
        return [filled(item, schema.get("items", {})) for item in value] if isinstance(value, list) else value

    given = {name: filled(value, parameters.get(name, {})) for name, value in args.items()}
    return given | {
        name: filled(schema["default"], schema)
        for name, schema in parameters.items()
        if "default" in schema and name not in given
    }


def as_pattern(wanted: Mapping[str, Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
    """To match arguments that went through `with_defaults`: each wanted value is whole, and none is added."""
    return {name: value for name, value in with_defaults(wanted, parameters).items() if name in wanted}


def show_call(tool: str, args: Mapping[str, Any]) -> str:
    return f"{tool}({', '.join(map(_show, args.values()))})"


def _show(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value)
