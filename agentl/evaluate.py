"""Three-valued evaluation of expressions. Pure: it reads a scope and changes nothing.

Invariant: a result carries the sources of every operand, so nothing here short-circuits.
An error, such as a type mismatch or a division by zero, gives unknown (`None`).
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from agentl.syntax import Arithmetic, Constant, Expression, Name, Provenance
from agentl.values import DECLARED, LLM, RISKS, RUNTIME, TRUSTED, UNKNOWN, UNSET, Value, plain, same

_NUMBERS = (int, float)
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}


class Scope(Protocol):
    def read(self, name: Name) -> Value | None:
        """The value at a path, or `None` for a bare name that is a symbol."""

    def attested(self, data: Any, witness: str | None) -> Value:
        """Whether a successful call was given exactly `data`. `witness` is `tool` or `tool.argument`."""


def evaluate(expression: Expression, scope: Scope) -> Value:
    if isinstance(expression, Name):
        return scope.read(expression) or Value(expression.path, DECLARED)
    if isinstance(expression, Constant):
        return Value(expression.data, DECLARED)
    if isinstance(expression, Provenance):
        return _provenance(expression, scope)

    operands, sources = [], frozenset[str]()
    for operand in expression.operands:
        value = evaluate(operand, scope)
        operands.append(value.data)
        sources |= value.sources
    if isinstance(expression, Arithmetic):
        data = operands[0]
        for mark, right in zip(expression.operators, operands[1:], strict=True):
            data = _calculate(mark, data, right)
        return Value(data, sources)
    return Value(_operate(expression.operator, operands), sources or DECLARED)


def truth(data: Any) -> bool | None:
    """Only a Bool is true or false."""
    return data if type(data) is bool else None


def descend(value: Value, fields: tuple[str, ...]) -> Value:
    """A field of a record has the sources of the record."""
    data = value.data
    for field in fields:
        data = data.get(field) if type(data) is dict else None
    return Value(data, value.sources if data is not None else value.sources | UNKNOWN)


def _operate(mark: str, operands: list[Any]) -> Any:
    match mark:
        case "AND":
            return _decide(False, operands)
        case "OR":
            return _decide(True, operands)
        case "NOT":
            return _negate(operands[0])
        case "negate":
            return -operands[0] if type(operands[0]) in _NUMBERS else None
        case "list":
            return None if None in operands else plain(operands)
    left, right = operands
    if mark == "==":
        return _equal(left, right)
    if mark == "!=":
        return _negate(_equal(left, right))
    if mark == "IN":
        if left is None or type(right) is not list:
            return None
        return _decide(True, [_equal(left, item) for item in right])
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        return _ORDERINGS[mark](left, right)
    if type(left) is str and type(right) is str and left in RISKS and right in RISKS:
        return _ORDERINGS[mark](RISKS[left], RISKS[right])
    return None


def _decide(decisive: bool, operands: Sequence[object]) -> bool | None:
    """Kleene's AND (`False` is decisive) and OR (`True` is)."""
    result: bool | None = not decisive
    for operand in operands:
        if operand is decisive:
            return decisive
        if type(operand) is not bool:
            result = None
    return result


def _negate(data: Any) -> bool | None:
    return not data if type(data) is bool else None


def _equal(left: Any, right: Any) -> bool | None:
    # Unknown, not false, across types: `NEVER ... WHEN frozen == true` must hold when a sensor says 1.
    if left is None or right is None:
        return None
    if type(left) is type(right) or (type(left) in _NUMBERS and type(right) in _NUMBERS):
        return same(left, right)
    return None


def _calculate(mark: str, left: Any, right: Any) -> Any:
    numbers = type(left) in _NUMBERS and type(right) in _NUMBERS
    joinable = mark == "+" and type(left) is type(right) and type(left) in (str, list)
    try:
        return plain(_ARITHMETIC[mark](left, right)) if numbers or joinable else None
    except ArithmeticError:
        return None


def _provenance(expression: Provenance, scope: Scope) -> Value:
    operand = expression.operand
    # A misspelt argument would be a symbol, and a symbol is trusted: make it unknown instead.
    data, sources = (scope.read(operand) or UNSET) if isinstance(operand, Name) else evaluate(operand, scope)
    answer: Any
    if data is None:
        answer = None
    elif expression.function == "ATTESTED":
        return scope.attested(data, expression.tool.path if expression.tool else None).under(sources)
    elif expression.function == "ORIGIN":
        answer = sorted(sources)
    elif expression.function == "LLM_DERIVED":
        answer = sources >= LLM
    else:
        answer = (sources <= TRUSTED) == (expression.function == "TRUSTED")
    return Value(answer, sources | RUNTIME)
