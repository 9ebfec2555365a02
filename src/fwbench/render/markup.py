"""Text as GitHub-flavoured Markdown, in which it stays text."""

import re
from collections.abc import Iterable, Sequence

from fwbench.render.wording import spans
from fwbench.text import printable

__all__ = ["code", "escape", "folded", "grid", "prose"]

# An underscore inside a word is not markup, and scenario names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def code(text: str) -> str:
    """A code span that is safe inside a table."""
    text = re.sub(r"(\\*)\|", r"\1\1\\|", printable(text))
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def prose(text: str) -> str:
    return "".join(code(piece) if quoted else escape(piece) for piece, quoted in spans(text))


def grid(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
