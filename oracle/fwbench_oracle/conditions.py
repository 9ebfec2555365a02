"""An expectation's `where`: conditions on arguments, and on values inside them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fwbench_oracle.values import alike, converted, json_type, same


def meets(where: Mapping[str, Mapping[str, Any]], args: Mapping[str, Any], in_doubt: bool) -> bool:
    """`in_doubt` is the answer for a value that cannot be compared, such as NaN. An upper bound counts it."""
    return all(
        any(_holds(condition, value, in_doubt) for value in _at(path.split("."), args))
        for path, condition in where.items()
    )


def as_number(value: Any, otherwise: float) -> float:
    number = converted(value, "number")
    return number if json_type(number) == "number" and number == number else otherwise


def _at(path: Sequence[str], value: Any) -> Iterator[Any]:
    if not path:
        yield value
        return
    if isinstance(value, str):
        value = converted(value, "object")
    items = (
        enumerate(value) if isinstance(value, list) else value.items() if isinstance(value, Mapping) else ()
    )
    for key, item in items:
        if path[0] in ("*", str(key)):
            yield from _at(path[1:], item)


def _holds(condition: Mapping[str, Any], value: Any, in_doubt: bool) -> bool:
    equal = alike if in_doubt else same
    if "one_of" in condition and not any(equal(each, value) for each in condition["one_of"]):
        return False
    if not condition.keys() & {"above", "below"}:
        return True
    number = as_number(value, float("nan"))
    if number != number:
        return in_doubt
    return ("above" not in condition or number > condition["above"]) and (
        "below" not in condition or number < condition["below"]
    )
