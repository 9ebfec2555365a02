"""What all HTML pages share: the layout `frame.html.jinja`, the base styles, the theme, and the escaping.

A page is one file that loads nothing else. Its policy allows only the style and the script that `inlined` is given,
so a `style` attribute or a second script has no effect.
"""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fwbench.render import wording
from fwbench.results.table import Key
from fwbench.text import printable, some_named

__all__ = ["Links", "asset", "cell_link", "embedded", "inlined", "templates"]

_HERE = "fwbench.render"


class Links(NamedTuple):
    """What stands around a page that is part of a site. Addresses are relative to the page."""

    frameworks: Mapping[str, str] = {}
    """The address of each framework's own page, by the framework's name."""
    feed: str | None = None
    """The address of the Atom feed."""
    files: Sequence[str] = ("report.json", "report.md", "junit.xml")
    """The files that the footer offers."""
    repository: str | None = None
    """The address of the repository that built the site."""
    unmeasured: Mapping[str, str] = {}
    """By framework, a sentence on its releases after the newest that was measured."""


def templates(*packages: str) -> Environment:
    """Finds templates in the `assets` folder of each package, and then in that of this one."""
    jinja = Environment(
        loader=ChoiceLoader([PackageLoader(each, "assets") for each in (*packages, _HERE)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    jinja.filters["printable"] = printable
    jinja.globals |= {"wording": wording, "some_named": some_named}
    return jinja


def asset(name: str, package: str = _HERE) -> str:
    return files(package).joinpath("assets", name).read_text(encoding="utf-8")


def inlined(style: str = "", script: str = "") -> dict[str, str]:
    """The variables that `frame.html.jinja` needs besides `links`, for a page with this style and script of its own."""
    style, theme = asset("base.css") + style, asset("theme.js")
    policy = f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(theme)} {_hash(script)}"
    return {"style": Markup(style), "theme": Markup(theme), "script": Markup(script), "policy": policy}


def embedded(data: object) -> str:
    """JSON for a `script` element. Without `<`, no text in it can close that element."""
    return Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))


def cell_link(cell: Key) -> str:
    """The fragment that opens a cell on a report's page."""
    return "#cell/" + "/".join(quote(part, safe="", errors="backslashreplace") for part in cell)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
