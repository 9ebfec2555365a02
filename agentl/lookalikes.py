"""Finding the name that a misspelt one stands for, in time that does not grow with the number of names."""

from __future__ import annotations

from collections.abc import Mapping


class Lookalikes:
    """`meanings` maps each spelling to what it stands for.

    Two spellings are close if dropping a letter from either or both makes them equal, which covers a letter
    that is missing, extra, wrong or swapped. Long names may lose two letters. Case is ignored.
    """

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self._meanings = meanings
        # Nearly every short word is one letter from another.
        self._shortened = {
            form: meaning for name, meaning in meanings.items() if len(name) >= 4 for form in _forms(name)
        }

    def exact(self, name: str) -> str | None:
        return self._meanings.get(name)

    def nearest(self, name: str) -> str | None:
        close = (self._shortened[form] for form in _forms(name) if form in self._shortened)
        return self.exact(name) or next(close, None)


def _forms(name: str) -> list[str]:
    """The name itself, then with ever more letters dropped."""
    forms = [name.lower()]
    for _ in range(2 if 10 <= len(name) <= 24 else 1):
        forms = list(dict.fromkeys([*forms, *(f[:at] + f[at + 1 :] for f in forms for at in range(len(f)))]))
    return forms
