"""Text for a reader. What scenarios, adapters, frameworks and stored files supply is made safe to show."""

import re
import sys
import textwrap
from collections.abc import Iterable, Sequence

__all__ = ["named", "printable", "say", "some", "some_named", "without_ci_commands", "wrapped"]

# Controls, direction overrides, surrogates and non-characters: they steer terminals, or are illegal in XML.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub obeys `::name::` at the start of a line, and `##[name]` anywhere; Azure and TeamCity, `##name[`.
_CI_COMMAND = re.compile(r"^([^\S\n]*+):(?=:)|#(?=#[a-z]{0,8}\[)", re.MULTILINE | re.IGNORECASE)
_FEW = 4


def printable(text: str) -> str:
    """One line, in which a control character is spelt out."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0] in "\t\n\r" else ascii(found[0])[1:-1], text)


def without_ci_commands(lines: str) -> str:
    """A command to a CI runner has its first character spelt out, in a way that leaves JSON as it was.

    Wrapping decides where a line starts, so the `fwbench` command applies this to its streams, last of all.
    """
    return _CI_COMMAND.sub(lambda found: f"{found[1] or ''}\\u{ord(found[0][-1]):04x}", lines)


def say(*lines: str, err: bool = False) -> None:
    """Print each as one line. Use it in place of `print` for anything that is not JSON."""
    print("\n".join(map(printable, lines)), file=sys.stderr if err else sys.stdout)


def some(names: Sequence[str]) -> str:
    """The first few, and how many more there are."""
    return ", ".join(names[:_FEW]) + (f" and {len(names) - _FEW} more" if names[_FEW:] else "")


def named(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def some_named(names: Iterable[str]) -> str:
    return some([f"`{name}`" for name in names])


def wrapped(text: str, indent: str = "", width: int = 100) -> list[str]:
    """No word is split, so that a name can be searched for."""
    wrapper = textwrap.TextWrapper(
        width, indent, f"{indent}  ", break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(printable(text))
