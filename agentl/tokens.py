"""The tokenizer, and the cursor that the parsers read tokens through."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from agentl import published
from agentl.errors import Position, ProgramError, Source, suggest
from agentl.values import plain

MAX_NESTING = 32
MAX_NAME_LENGTH = 200

_KEYWORDS = """
    AGENT VERSION DESCRIPTION OBSERVE BELIEF CONFIDENCE SOURCE TOOL INPUT OUTPUT SIDE_EFFECT RISK POLICY
    DEFAULT ALLOW DENY NEVER REQUIRE APPROVAL FOR WHEN PLAN STEP SET IF THEN ELSE FOREACH IN MAX LOOP UNTIL
    REASON TASK USING PRODUCE DELEGATE EXPECT GRANT MAX_TICKS MAX_DEPTH AND OR NOT
    UNTRUSTED TRUSTED LLM_DERIVED ORIGIN ATTESTED true false
"""
KEYWORDS = frozenset(_KEYWORDS.split())
UNSUPPORTED = frozenset(published.KEYWORDS)

_TOKEN = re.compile(
    r"""
      (?P<skip>   \s+ | (?://|\#)[^\n]* | /\*.*?\*/ )
    | (?P<number> [0-9]+ (?:\.[0-9]+)? (?:[eE][+-]?[0-9]+)? )
    | (?P<name>   [A-Za-z_][A-Za-z0-9_]*+ (?:\.[A-Za-z_][A-Za-z0-9_]*+)*+ )
    | (?P<string> " (?:[^"\\\n] | \\[^\n])*+ " )
    | (?P<mark>   [=!<>]= | /(?!\*) | [-+*%<>=:,(){}\[\]] )
    """,
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    """`kind` is `name`, `number`, `string`, `end`, or the text of a keyword or mark."""

    kind: str
    text: str
    at: Position
    offset: int
    data: Any = None


def _tokenize(source: Source) -> Iterator[Token]:
    text, offset, line, line_start = source.text, 0, 1, 0
    while offset < len(text):
        at = Position(line, offset - line_start + 1)
        match = _TOKEN.match(text, offset)
        if match is None:
            raise _stray(source, at, offset)
        word, kind = match.group(), str(match.lastgroup)
        if kind == "skip":
            if "\n" in word:
                line += word.count("\n")
                line_start = offset + word.rindex("\n") + 1
        elif kind in ("number", "string"):
            yield Token(kind, word, at, offset, _literal(source, at, kind, word))
        elif len(word) > MAX_NAME_LENGTH:
            raise source.error(at, f"name longer than {MAX_NAME_LENGTH} characters", "shorten it")
        else:
            reserved = kind == "mark" or word in KEYWORDS or word in UNSUPPORTED
            yield Token(word if reserved else "name", word, at, offset)
        offset = match.end()
    yield Token("end", "", Position(line, offset - line_start + 1), offset)


def _stray(source: Source, at: Position, offset: int) -> ProgramError:
    character = source.text[offset]
    if character == '"':
        # After a forgotten quote, the later ones still pair up.
        if re.sub(r"\\.", "", source.text[offset + 1 :]).count('"') % 2:
            message = "unterminated string: a multi-line string is unsupported"
            return source.error(at, message, r"write it on one line, with `\n` for each line end")
        return source.error(at, "unterminated string", 'close it with `"` on the same line')
    if character == "/":
        return source.error(at, "unterminated comment", "close it with `*/`")
    shown = character if character.isprintable() else ascii(character)[1:-1]
    return source.error(
        at, f"unexpected character `{shown}`", "names are ASCII; other text goes in double quotes"
    )


def _literal(source: Source, at: Position, kind: str, word: str) -> Any:
    try:
        if kind == "string":
            data = plain(json.loads(word, strict=False))
        else:
            data = plain(int(word) if word.isdigit() else float(word))
    except ValueError:
        data = None
    if data is not None:
        return data
    if kind == "string":
        raise source.error(at, "invalid escape in string", r"the escapes are JSON's: \" \\ \n \t \uXXXX")
    raise source.error(at, "number out of range", "numbers are finite, and integers fit in 256 bits")


class Cursor:
    """One token of look-ahead over a source."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._tokens = _tokenize(source)
        self._depth = 0
        self.next = self.last = next(self._tokens)

    def advance(self) -> Token:
        self.last = self.next
        self.next = next(self._tokens, self.next)
        return self.last

    def accept(self, *kinds: str) -> Token | None:
        return self.advance() if self.next.kind in kinds else None

    def expect(self, *kinds: str, hint: str = "") -> Token:
        if self.next.kind in kinds:
            return self.advance()
        wanted = [f"a {kind}" if kind in ("name", "string", "number") else f"`{kind}`" for kind in kinds]
        listed = wanted[0] if len(wanted) == 1 else f"{', '.join(wanted[:-1])} or {wanted[-1]}"
        hint = suggest(self.next.text.upper(), KEYWORDS.intersection(kinds), hint or f"write {listed} here")
        raise self.unexpected(listed, hint)

    def unexpected(self, wanted: str, hint: str) -> ProgramError:
        token = self.next
        if token.kind in UNSUPPORTED:
            return self.unsupported(token.at, f"`{token.text}`")
        found = "the end of the file" if token.kind == "end" else f"`{token.text[:40]}`"
        return self.source.error(token.at, f"expected {wanted}, found {found}", hint)

    def unsupported(self, at: Position, construct: str) -> ProgramError:
        return self.source.error(at, f"{construct} is unsupported", published.HINTS[construct])

    def refuse_word(self, token: Token) -> None:
        """For a name that cannot be parsed as one: it may be a keyword of the published language."""
        if token.text in published.WORDS:
            raise self.unsupported(token.at, f"`{token.text}`")

    def refuse(self, kind: str, construct: str) -> None:
        """The published language goes on with a token of this kind here."""
        if self.next.kind == kind:
            raise self.unsupported(self.next.at, construct)

    def items(self, opener: str = "{", closer: str = "}") -> Iterator[None]:
        """Yields once for each item between two brackets. Commas between items mean nothing."""
        start = self.expect(opener)
        while True:
            while self.accept(","):
                pass
            if self.accept(closer):
                return
            if self.next.kind == "end":
                raise self.source.error(start.at, f"this `{opener}` is never closed", f"add `{closer}`")
            yield

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Every recursion of the parsers passes here, which bounds every later walk of the tree too."""
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.source.error(
                self.next.at, f"nested more than {MAX_NESTING} levels deep", "name the inner parts with `SET`"
            )
        yield
        self._depth -= 1
