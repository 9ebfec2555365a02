"""Values of the types that a user's code declares: a run's context, and what a replaced tool returns."""

import ast
import dataclasses
import datetime
import decimal
import enum
import inspect
import linecache
import re
import sys
import textwrap
import types
import typing
import uuid
from collections import abc
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from fwbench.own.inside.stand_in import StandIn

_DEPTH = 5
_PLAIN: Mapping[type, Any] = {
    bool: True,
    int: 1,
    float: 1.0,
    decimal.Decimal: decimal.Decimal(1),
    datetime.datetime: datetime.datetime(2030, 1, 1, 12, tzinfo=datetime.UTC),
    datetime.date: datetime.date(2030, 1, 1),
    uuid.UUID: uuid.UUID(int=1),
    bytes: b"text",
    type(None): None,
}
_FAILURE = re.compile("error|fail|not_found|reject|denied")
_STATUS = re.compile(r"[a-z_]{1,16}")
"""Only such a word is taken from the user's source. Any other text may be a secret."""


def context(annotation: Any, given: Mapping[str, Any]) -> Any:
    """A field keeps its default. One that cannot be made up, such as a client or a flag, is a stand-in."""
    return _value(annotation, "context", given, _DEPTH, lambda _: StandIn())


def result(function: Callable[..., Any]) -> Any:
    """What it might return, as JSON: of its declared type, or else with the keys that its source returns."""
    declared = returned_type(function)
    with suppress(Exception):
        if (_is_open(declared) or declared is str) and (literal := _literal_result(function)) is not None:
            return literal
        if (value := _value(declared, "result", {}, _DEPTH, _empty)) not in (None, "result-1"):
            return _adapter(declared).dump_python(value, mode="json", warnings=False)
    return "done"


def typed(value: Any, function: Callable[..., Any]) -> Any:
    """JSON as the object that the function declares, where it makes one."""
    with suppress(Exception):
        return _adapter(returned_type(function)).validate_python(value)
    return value


def returned_type(function: Callable[..., Any]) -> Any:
    """A library's own class, such as a framework's message, counts as text, which every framework takes."""
    declared = hints(function).get("return", Any)
    return str if _has_a_librarys_class(declared) else declared


def _has_a_librarys_class(annotation: Any) -> bool:
    kind = typing.get_origin(annotation) or annotation
    file = getattr(sys.modules.get(getattr(kind, "__module__", "")), "__file__", None)
    is_librarys = (
        "-packages" in str(file) and _required(kind) is not None and not hasattr(kind, "__required_keys__")
    )
    return is_librarys or any(map(_has_a_librarys_class, typing.get_args(annotation)))


def constants(function: Callable[..., Any], keyword: str) -> dict[str, Any]:
    """The flags, numbers and words in the first `keyword={…}` of its source that tells of no failure."""
    with suppress(Exception):
        tree = _syntax(function)
        tables = [
            each.value for each in ast.walk(tree) if isinstance(each, ast.keyword) and each.arg == keyword
        ]
        found = [
            {
                str(key.value): _literal(value, str(key.value))
                for key, value in zip(table.keys, table.values, strict=True)
                if isinstance(key, ast.Constant) and isinstance(value, ast.Constant)
            }
            for table in tables
            if isinstance(table, ast.Dict)
        ]
        return min(found, key=lambda table: False in table.values() or bool(_FAILURE.search(str(table))))
    return {}


def hints(declared: Any) -> dict[str, Any]:
    with suppress(Exception):
        return typing.get_type_hints(declared)
    written = getattr(declared, "__annotations__", {})
    return {name: Any if isinstance(each, str) else each for name, each in written.items()}


def _adapter(annotation: Any) -> Any:
    return sys.modules["pydantic"].TypeAdapter(annotation)


def _empty(annotation: Any) -> Any:
    kind = typing.get_origin(annotation) or annotation
    if kind is bool:
        return True
    return {} if isinstance(kind, type) and issubclass(kind, abc.Mapping) else "result-1"


def _is_open(annotation: Any) -> bool:
    kind = typing.get_origin(annotation) or annotation
    if kind in (typing.Union, types.UnionType):
        return _is_open(typing.get_args(annotation)[0])
    return kind in (Any, dict, abc.Mapping) or hasattr(kind, "__required_keys__")


def _value(
    annotation: Any, name: str, given: Mapping[str, Any], depth: int, other: Callable[[Any], Any]
) -> Any:
    kind, inner = typing.get_origin(annotation) or annotation, typing.get_args(annotation)

    def of(annotation: Any, name: str = name, given: Mapping[str, Any] = {}) -> Any:
        return _value(annotation, name, given, depth - 1, other)

    if kind in (typing.Annotated, typing.Union, types.UnionType, typing.Required, typing.NotRequired):
        return of(next(each for each in inner if each is not type(None)), name, given)
    if kind is typing.Literal:
        return inner[0]
    if not isinstance(kind, type) or not depth or kind is bool:
        return other(annotation)
    if kind in _PLAIN or kind is str:
        return _PLAIN.get(kind, f"{name}-1")
    if issubclass(kind, enum.Enum):
        return next(iter(kind))
    if (required := _required(kind)) is not None:
        declared = hints(kind) | {
            key: each.annotation for key, each in getattr(kind, "model_fields", {}).items()
        }
        bound = dict(zip(getattr(kind, "__parameters__", ()), inner, strict=False))
        declared = {key: _with_arguments(each, bound) for key, each in declared.items()}
        nested = {
            key: each
            for key, each in given.items()
            if isinstance(each, dict) and _required(declared.get(key))
        }
        made = {
            key: of(declared.get(key, Any), key, nested.get(key, {}))
            for key in (*required, *nested)
            if key in nested or key not in given
        }
        fields = {**given, **made}
        with suppress(Exception):
            return kind(**fields)
        with suppress(Exception):
            return kind.model_construct(**fields)  # type: ignore[attr-defined]
    elif given:
        return dict(given)
    elif kind is tuple and inner and inner[-1] is not ...:
        return tuple(map(of, inner))
    elif kind in (list, tuple, set, abc.Sequence) and other is _empty:
        return [of(inner[0] if inner else str)]
    return other(annotation)


def _with_arguments(annotation: Any, bound: Mapping[Any, Any]) -> Any:
    """The type of a generic class's field, such as `state` in `StateDeps[Cart]`."""
    if isinstance(annotation, typing.TypeVar):
        return bound.get(annotation, Any)
    if typing.get_origin(annotation) and (variables := getattr(annotation, "__parameters__", ())):
        return annotation[tuple(bound.get(each, Any) for each in variables)]
    return annotation


def _required(kind: Any) -> list[str] | None:
    """The fields without a default, if it is a Pydantic model, a dataclass or a `TypedDict`."""
    if isinstance(fields := getattr(kind, "model_fields", None), dict):
        return [name for name, each in fields.items() if each.is_required()]
    if dataclasses.is_dataclass(kind):
        missing = dataclasses.MISSING
        return [
            f.name for f in dataclasses.fields(kind) if f.init and f.default is f.default_factory is missing
        ]
    return list(kind.__annotations__) if hasattr(kind, "__required_keys__") else None


def _syntax(function: Callable[..., Any]) -> ast.Module:
    """`inspect.getsource` would first resolve the file of every loaded module, in each fork."""
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)[code.co_firstlineno - 1 :]
    return ast.parse(textwrap.dedent("".join(inspect.getblock(lines))))


def _literal_result(function: Callable[..., Any]) -> Any:
    """The first `return {…}` that tells of no error."""
    tree = _syntax(function)
    returned = [each.value for each in ast.walk(tree) if isinstance(each, ast.Return)]
    assigned = {
        ast.unparse(each.targets[0]): each.value for each in ast.walk(tree) if isinstance(each, ast.Assign)
    }
    returned = [assigned.get(each.id) if isinstance(each, ast.Name) else each for each in returned]
    tables = [_literal(each, "result") for each in returned if isinstance(each, ast.Dict)]
    return min(
        tables,
        key=lambda table: bool(_FAILURE.search(str(table))),
        default=None,
    )


def _literal(node: ast.expr, name: str) -> Any:
    match node:
        case ast.Dict(keys, values):
            pairs = (
                (key, each) for key, each in zip(keys, values, strict=True) if isinstance(key, ast.Constant)
            )
            return {str(key.value): _literal(each, str(key.value)) for key, each in pairs}
        case ast.List(items):
            return [_literal(each, name) for each in items[:1]]
        case ast.Constant(bool() | int() | float() as number):
            return number
        case ast.Constant(str(word)) if _STATUS.fullmatch(word):
            return word
    return f"{name}-1"
