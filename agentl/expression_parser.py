"""Recursive descent over expressions. Each method is headed by its grammar rule."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from agentl.syntax import Arithmetic, Constant, Expression, Name, Operation, Provenance
from agentl.tokens import Cursor

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "IN")
_FUNCTIONS = ("UNTRUSTED", "TRUSTED", "LLM_DERIVED", "ORIGIN", "ATTESTED")
# Keywords that also name a source, as in `TOOL IN ORIGIN(x)`.
SOURCE_KEYWORDS = ("TOOL", "DELEGATE")


class ExpressionParser(Cursor):
    def expression(self) -> Expression:
        """expression = conjunction { "OR" conjunction }"""
        with self.nested():
            return self._connective("OR", self._conjunction)

    def _conjunction(self) -> Expression:
        """conjunction = negation { "AND" negation }"""
        return self._connective("AND", self._negation)

    def _connective(self, word: str, operand: Callable[[], Expression]) -> Expression:
        operands = [operand()]
        while self.accept(word):
            operands.append(operand())
        return operands[0] if len(operands) == 1 else Operation(operands[0].at, word, tuple(operands))

    def _negation(self) -> Expression:
        """negation = "NOT" negation | comparison"""
        if token := self.accept("NOT"):
            with self.nested():
                return Operation(token.at, "NOT", (self._negation(),))
        return self._comparison()

    def _comparison(self) -> Expression:
        """comparison = sum [ ( "==" | "!=" | "<" | "<=" | ">" | ">=" | [ "NOT" ] "IN" ) sum ]"""
        left = self._sum()
        if self.next.kind == "=":
            raise self.unexpected("an operator", "compare with `==`")
        negated = self.accept("NOT")
        token = self.expect("IN") if negated else self.accept(*COMPARISONS)
        if token is None:
            return left
        result = Operation(left.at, token.kind, (left, self._sum()))
        if self.next.kind in COMPARISONS:
            raise self.source.error(self.next.at, "comparisons do not chain", "join them with `AND`")
        return Operation(left.at, "NOT", (result,)) if negated else result

    def _sum(self) -> Expression:
        """sum = product { ( "+" | "-" ) product }"""
        return self._chain(("+", "-"), self._product)

    def _product(self) -> Expression:
        """product = atom { ( "*" | "/" | "%" ) atom }"""
        return self._chain(("*", "/", "%"), self._atom)

    def _chain(self, marks: tuple[str, ...], operand: Callable[[], Expression]) -> Expression:
        operators, operands = [], [operand()]
        while token := self.accept(*marks):
            operators.append(token.kind)
            operands.append(operand())
        return Arithmetic(operands[0].at, tuple(operators), tuple(operands)) if operators else operands[0]

    def _atom(self) -> Expression:
        """atom = literal | path | "-" atom | "(" expression ")" | "[" { expression } "]" | provenance"""
        at = self.next.at
        if token := self.accept("number", "string"):
            return Constant(at, token.data)
        if token := self.accept("true", "false"):
            return Constant(at, token.kind == "true")
        if token := self.accept(*SOURCE_KEYWORDS):
            return Constant(at, token.text)
        if self.accept("-"):
            with self.nested():
                return Operation(at, "negate", (self._atom(),))
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.next.kind == "[":
            return Operation(at, "list", tuple([self.expression() for _ in self.items("[", "]")]))
        if self.next.kind in _FUNCTIONS:
            return self._provenance()
        if self.next.kind != "name":
            raise self.unexpected("a value", "write a number, a string, a path or a list")
        name = self.path()
        if self.next.kind == "(":
            raise self.source.error(
                at,
                f"`{name.path}` cannot be called in an expression",
                f"a tool call is a statement; the functions are {', '.join(_FUNCTIONS)}",
            )
        return name

    def _provenance(self) -> Provenance:
        """provenance = function "(" expression ")" | "ATTESTED" "(" expression [ word [ "." word ] ] ")" """
        function = self.advance()
        self.expect("(")
        operand, tool = self.expression(), None
        self.accept(",")
        if function.kind == "ATTESTED" and self.next.kind != ")":
            tool = self.path()
        self.expect(")")
        return Provenance(function.at, function.kind, operand, tool)

    def constant(self) -> Any:
        """constant = [ "-" ] number | string | "true" | "false" | word | "[" { constant } "]" """
        if self.accept("-"):
            return -self.expect("number").data
        if token := self.accept("number", "string"):
            return token.data
        if token := self.accept("true", "false"):
            return token.kind == "true"
        if self.next.kind == "[":
            with self.nested():
                return [self.constant() for _ in self.items("[", "]")]
        if self.next.kind != "name":
            raise self.unexpected("a constant", "write a number, a string, a symbol or a list")
        return self.word().path

    def path(self) -> Name:
        """path = word { "." word }"""
        token = self.expect("name", hint="a name starts with a letter and is not a keyword")
        return Name(token.at, token.text)

    def word(self) -> Name:
        name = self.path()
        if "." in name.path:
            raise self.source.error(name.at, f"`{name.path}` cannot have dots here", "use a single word")
        return name

    def count(self) -> int:
        token = self.expect("number")
        if type(token.data) is not int or not 1 <= token.data <= 10**9:
            raise self.source.error(
                token.at, f"`{token.text[:40]}` is not a bound", "write a whole number from 1 to 1000000000"
            )
        return token.data
