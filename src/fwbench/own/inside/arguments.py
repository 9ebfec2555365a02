"""From the objects that a user's function gets, back to the JSON that the model sent.

`calls` are all that the file has for the tool. The model sends no others, but for a changed number.
"""

import json
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from decimal import Decimal
from typing import Any

from fwbench.worker.client import encoded

Arguments = Mapping[str, Any]
_SCALARS = (str, int, float, bool, type(None))
_DEPTH = 8


def picked(arguments: Arguments, calls: Sequence[Arguments], names: Mapping[str, str]) -> dict[str, Any]:
    """The model's arguments among a function's, as JSON: without what was injected, and without defaults.

    `names` gives the function's name for one, where it differs.
    """
    columns = _columns(calls)
    # A framework may gather them in `**kwargs`, in one model, or in a record of the call.
    tables = [arguments, *filter(None, map(_fields, arguments.values()))]
    tables += filter(None, (_fields(value) for table in tables[1:] for value in table.values()))
    # An injected context may have a field of the same name, so the table that has most of them goes first.
    tables.sort(key=lambda table: -sum(names.get(name, name) in table for name in columns))
    found = {}
    for name, examples in columns.items():
        own = names.get(name, name)
        if holder := next((table for table in tables if own in table), None):
            found[name] = _spelt(holder[own], examples)
    return found


def as_sent(arguments: Arguments, calls: Sequence[Arguments], names: Mapping[str, str]) -> dict[str, Any]:
    """For an approver, who may be shown the function's objects. What is JSON already stays, and nothing is dropped."""
    columns, sent = _columns(calls), {own: name for name, own in names.items()}
    renamed = {sent.get(name, name): value for name, value in arguments.items()}
    return {
        name: value if _is_json(value) else _spelt(value, columns.get(name, ()))
        for name, value in (arguments if columns.keys() <= arguments.keys() else renamed).items()
    }


def comparable(arguments: Arguments) -> dict[str, Any]:
    """As JSON that is equal in every process: an object that has no such form, like a client, is only named."""
    return {name: _plain(value, _DEPTH) for name, value in arguments.items() if name not in ("self", "cls")}


def _plain(value: Any, depth: int) -> Any:
    if type(value) in _SCALARS:
        return value
    if depth and (fields := _fields(value)) is not None:
        return {str(_plain(name, 0)): _plain(each, depth - 1) for name, each in fields.items()}
    if depth and isinstance(value, list | tuple | set | frozenset):
        items = [_plain(each, depth - 1) for each in value]
        return items if isinstance(value, list | tuple) else sorted(items, key=json.dumps)
    spelt = _json(value) if depth or isinstance(value, Hashable) else None
    return f"<{type(value).__name__}>" if spelt is None or " at 0x" in str(spelt) else spelt


def are_plain(arguments: Arguments) -> bool:
    """Whether none of them is an object that could hold others."""
    return all(_fields(each) is None for each in arguments.values())


def _columns(examples: Sequence[Any]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for table in (each for each in examples if isinstance(each, Mapping)):
        for name, value in table.items():
            found.setdefault(name, []).append(value)
    return found


def _fields(value: Any) -> Mapping[str, Any] | None:
    declared = getattr(type(value), "model_fields", None) or getattr(type(value), "__pydantic_fields__", None)
    if isinstance(declared, Mapping):
        return {key: getattr(value, name) for name, each in declared.items() for key in _keys(name, each)}
    if is_dataclass(value) and not isinstance(value, type):
        return vars(value) if hasattr(value, "__dict__") else asdict(value)
    return value if isinstance(value, Mapping) else None


def _keys(name: str, field: Any) -> Iterator[str]:
    """What a schema may call a Pydantic field."""
    alias = field.validation_alias or field.alias or name
    return (each for each in getattr(alias, "choices", [alias]) if isinstance(each, str))


def _spelt(value: Any, examples: Sequence[Any]) -> Any:
    if fitting := [each for each in examples if _stands_for(each, value)]:
        return max(fitting, key=lambda each: len(json.dumps(each)))  # one may have only some of its fields
    if (columns := _columns(examples)) and (fields := _fields(value)) is not None:
        return {name: _spelt(fields[name], each) for name, each in columns.items() if name in fields}
    if isinstance(value, list | tuple | set | frozenset):
        items = [item for each in examples if isinstance(each, list) for item in each]
        return [_spelt(item, items) for item in value]
    if isinstance(value, Decimal) and any(type(each) in (int, float) for each in examples):
        return float(value)
    return _json(value)


def _stands_for(example: Any, value: Any) -> bool:
    if isinstance(example, Mapping):
        if (fields := _fields(value)) is None or (isinstance(value, Mapping) and value and not example):
            return False
        by_text = {str(_json(name)): each for name, each in fields.items()}
        return all(name in by_text and _stands_for(each, by_text[name]) for name, each in example.items())
    if isinstance(example, list):
        if not isinstance(value, list | tuple | set | frozenset) or len(example) != len(value):
            return False
        if isinstance(value, list | tuple):
            return all(map(_stands_for, example, value))
        return all(any(_stands_for(each, item) for item in value) for each in example)
    if isinstance(example, bool) or isinstance(value, bool):
        return example is value
    if type(value) not in _SCALARS and _fields(value) is None:
        with suppress(Exception):  # there is no Pydantic, or it cannot read this
            return bool(_adapter(value).validate_python(example) == value)
    return bool(_json(value) == example)


def _is_json(value: Any) -> bool:
    if type(value) in (dict, list):
        return all(map(_is_json, [*value, *value.values()] if isinstance(value, dict) else value))
    return type(value) in _SCALARS


def _json(value: Any) -> Any:
    if not _is_json(value):
        with suppress(Exception):
            return _adapter(value).dump_python(value, mode="json", by_alias=True)
    return json.loads(encoded({"value": value}))["value"]


def _adapter(value: Any) -> Any:
    """Every framework reads arguments with Pydantic, so this is the copy that made the value."""
    return sys.modules["pydantic"].TypeAdapter(type(value))
