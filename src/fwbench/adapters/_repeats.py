"""Spares OpenAI's and Anthropic's clients from walking through the same message again for every request.

Before a request, they compare each message with every type that it may have, to rename keys and to format dates. That
is a pure function, and in a long run it takes most of the time. So once the client has left an item of plain data as it
was, an identical item of the same type is copied without that walk. The bytes on the wire stay the same.
"""

import marshal
import sys
from typing import Any

_MODULES = ("openai._utils._transform", "anthropic._utils._transform")
_WITHOUT_REFERENCES = 2
"""In this version of `marshal`, equal values of the same types have the same bytes."""
_Key = tuple[int, int, bytes]
_unchanged: dict[_Key, object] = {}
"""Each value holds the types whose ids are in its key, so that no other type can get those ids."""


def remember() -> None:
    """Only a client that the framework has imported is touched, and only once."""
    for module in filter(None, map(sys.modules.get, _MODULES)):
        for name, wrap in (("_transform_recursive", _blocking), ("_async_transform_recursive", _awaited)):
            if (walk := getattr(module, name, None)) and walk.__module__ == module.__name__:
                setattr(module, name, wrap(walk))


def _blocking(walk: Any) -> Any:
    def transform(data: object, **types: Any) -> Any:
        if (key := _key(data, types)) and key in _unchanged:
            return marshal.loads(key[2])
        return _noted(walk(data, **types), key, types)

    return transform


def _awaited(walk: Any) -> Any:
    async def transform(data: object, **types: Any) -> Any:
        if (key := _key(data, types)) and key in _unchanged:
            return marshal.loads(key[2])
        return _noted(await walk(data, **types), key, types)

    return transform


def _key(data: object, types: dict[str, Any]) -> _Key | None:
    """Only the items of a list and the members of a union come with an `inner_type`."""
    if type(data) is dict and types.keys() == {"annotation", "inner_type"} and (plain := _plain(data)):
        return id(types["annotation"]), id(types["inner_type"]), plain
    return None


def _noted(result: object, key: _Key | None, types: object) -> object:
    if key and _plain(result) == key[2]:
        _unchanged[key] = types
    return result


def _plain(data: Any) -> bytes | None:
    """None for anything but the built-in types themselves."""
    try:
        return marshal.dumps(data, _WITHOUT_REFERENCES)
    except ValueError:
        return None
