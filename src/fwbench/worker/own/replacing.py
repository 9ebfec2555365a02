"""Replacing the body of a user's function, wherever it has been imported, wrapped or registered."""

import inspect
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from dataclasses import asdict, is_dataclass
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple

from fwbench.worker.client import encoded

Arguments = Mapping[str, Any]


class Stub(NamedTuple):
    """Each gets the call's arguments by name, and a function that runs the real body on them."""

    blocking: Callable[[Arguments, Callable[[], Any]], Any]
    awaiting: Callable[[Arguments, Callable[[], Any]], Awaitable[Any]] | None = None
    """For an `async def`. Without it, `blocking` serves."""


_stubs: dict[FunctionType, dict[int | None, Stub]] = {}
"""Several tools can be methods of one class, so a stub may be for one instance, by its id."""


def body_of(function: Any) -> tuple[FunctionType | None, Any]:
    """The Python function under any decorators, and the instance that it is bound to. Decorators still run."""
    owner = None
    while not isinstance(function, FunctionType) or hasattr(function, "__wrapped__"):
        if inspect.ismethod(function):
            owner, function = function.__self__, function.__func__
        elif isinstance(function, partial):
            function = function.func
        elif hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        elif isinstance(inspect.getattr_static(type(function), "__call__", None), FunctionType):
            function = function.__call__
        else:
            return None, None
    return function, owner


def replace_body(function: Any, stub: Stub) -> None:
    """The function keeps its identity and its signature, so every reference to it leads to the stub."""
    body, owner = body_of(function)
    assert body is not None
    if body not in _stubs:
        _stubs[body] = {}
        _redirect(body, _stubs[body])
    _stubs[body][None if owner is None else id(owner)] = stub


def _redirect(body: FunctionType, stubs: Mapping[int | None, Stub]) -> None:
    signature = inspect.signature(body)
    real = FunctionType(body.__code__, body.__globals__, body.__name__, body.__defaults__, body.__closure__)
    real.__kwdefaults__ = body.__kwdefaults__

    def dispatch(args: tuple[Any, ...], named: dict[str, Any], awaited: bool) -> Any:
        stub = (stubs.get(id(args[0])) if args else None) or stubs.get(None) or next(iter(stubs.values()))
        bound = signature.bind(*args, **named)
        bound.apply_defaults()
        return ((awaited and stub.awaiting) or stub.blocking)(bound.arguments, partial(real, *args, **named))

    async def settle(args: tuple[Any, ...], named: dict[str, Any]) -> Any:
        result = dispatch(args, named, True)
        return await result if inspect.isawaitable(result) else result

    # These become the body's code, and run among its globals: all that they use comes in as a default.
    def blocking(*args: Any, _stub: Any, **named: Any) -> Any:
        return _stub(args, named, False)

    def generating(*args: Any, _stub: Any, **named: Any) -> Iterator[Any]:
        result = _stub(args, named, False)
        yield from result if hasattr(result, "gi_frame") else [result]

    async def awaiting(*args: Any, _stub: Any, **named: Any) -> Any:
        return await _stub(args, named)

    async def streaming(*args: Any, _stub: Any, **named: Any) -> AsyncIterator[Any]:
        result = await _stub(args, named)
        if hasattr(result, "ag_frame"):  # the real body runs
            async for each in result:
                yield each
        else:
            yield result

    kinds: list[tuple[Callable[[Any], bool], Any, Any]] = [
        (inspect.isasyncgenfunction, streaming, settle),
        (inspect.iscoroutinefunction, awaiting, settle),
        (inspect.isgeneratorfunction, generating, dispatch),
        (callable, blocking, dispatch),
    ]
    shell, target = next((shell, target) for fits, shell, target in kinds if fits(real))
    body.__code__ = shell.__code__.replace(co_freevars=real.__code__.co_freevars)
    body.__defaults__, body.__kwdefaults__ = None, {"_stub": target}
    body.__signature__ = signature  # type: ignore[attr-defined]


def picked(arguments: Arguments, shape: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """The model's arguments among a function's, as JSON: without what was injected, and without defaults.

    `shape` is an example of them. `names` gives the function's name for one, where it differs.
    """
    # A framework may gather them in `**kwargs`, in one model, or in a record of the call.
    tables = [arguments, *filter(None, map(_fields, arguments.values()))]
    tables += filter(None, (_fields(value) for table in tables[1:] for value in table.values()))
    # An injected context may have a field of the same name, so the table that has most of them goes first.
    tables.sort(key=lambda table: -sum(names.get(name, name) in table for name in shape))
    found = {}
    for name, example in shape.items():
        own = names.get(name, name)
        if holder := next((table for table in tables if own in table), None):
            found[name] = _shaped(holder[own], example)
    return found


def are_plain(arguments: Arguments) -> bool:
    """Whether none of them is an object that could hold others."""
    return all(_fields(each) is None for each in arguments.values())


def _fields(value: Any) -> Mapping[str, Any] | None:
    if hasattr(type(value), "model_fields"):
        return {field.alias or name: getattr(value, name) for name, field in type(value).model_fields.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return vars(value) if hasattr(value, "__dict__") else asdict(value)
    return value if isinstance(value, Mapping) else None


def _shaped(value: Any, example: Any) -> Any:
    if isinstance(example, Mapping) and example and (fields := _fields(value)) is not None:
        return {name: _shaped(fields[name], each) for name, each in example.items() if name in fields}
    if isinstance(example, list) and example and isinstance(value, list | tuple | set | frozenset):
        return [_shaped(item, example[min(place, len(example) - 1)]) for place, item in enumerate(value)]
    return json.loads(encoded({"value": value}))["value"]
