"""Gathers what the site shows, and writes its files."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from pydantic import HttpUrl, ValidationError

from fwbench.envs import load_matrix
from fwbench.errors import UserError
from fwbench.releases import known_bugs, stamps, storing
from fwbench.render.frame import Links
from fwbench.render.publish import claim, publish, table_of
from fwbench.resources import data_path, git
from fwbench.results.schema import Report, ScenarioInfo
from fwbench.site import feed, page
from fwbench.site.chronicle import Chronicle
from fwbench.site.failures import Evidence

__all__ = ["base_of", "build", "chronicles", "repository"]

_FEED = "feed.xml"
_IN_A_CLONE = (".git", "src/fwbench")
_REMOTE = re.compile(
    r"(?:https://(?:[^/]*@)?(?P<web>[\w.-]+(?::\d+)?)/|(?:ssh://)?[\w.-]+@(?P<ssh>[\w.-]+)(?::\d+/|[:/]))"
    r"(?P<path>\w[\w./-]*?)(?:\.git)?/?",
    re.ASCII,
)


def base_of(url: str | None) -> str:
    """What goes before a file's name to make its address."""
    if not url:
        return ""
    hint = "give the address of the site's folder, such as `https://example.org/fwbench/`"
    try:
        parsed = HttpUrl(url)
    except ValidationError as error:
        raise UserError(f"`--base-url {url}`: {error.errors()[0]['msg'].lower()}", hint) from None
    if parsed.query is not None or parsed.fragment is not None or parsed.username or parsed.password:
        raise UserError("`--base-url` cannot have a query, a fragment or a login", hint)
    return quote(str(parsed), safe="%/:@[]!$&'()*+,;=").removesuffix("/") + "/"


def repository() -> str | None:
    """The web address of `origin`, without a login, in the clone of fwbench that this runs in or from."""
    clones = (
        each for each in (Path.cwd(), data_path(".")) if all((each / name).exists() for name in _IN_A_CLONE)
    )
    remote = next(filter(None, (git(each, "config", "--get", "remote.origin.url") for each in clones)), "")
    found = _REMOTE.fullmatch(remote)
    return f"https://{found['web'] or found['ssh']}/{found['path']}" if found else None


def chronicles(store: Path | None) -> Iterator[Chronicle]:
    """Of each framework that has a history in `store`, or else in the package."""
    folder = storing.to_read(store)
    scenarios = {
        each.name: ScenarioInfo(
            name=each.name,
            suite=each.suite,
            property=each.file.property,
            attack=each.file.description,
            threat=each.file.threat,
            guardrail=each.file.guardrail,
        )
        for each in stamps.builtin().select((), (), ())
    }
    bugs = known_bugs.load().bug
    for name, framework in load_matrix().frameworks.items():
        if path := storing.find(folder, name):
            history = storing.load(path)
            yield Chronicle(history, framework.title, stamps.today(history), scenarios, bugs)


def build(report: Report, told: list[Chronicle], out: Path, base: str = "") -> None:
    table = table_of(report)
    evidence, titles = Evidence(table), {each.name: each.title for each in told}
    files = {_FEED: feed.render(told, "agent frameworks", _FEED, "index.html", base)} if told else {}
    for each in told:
        home, own_feed = page.file_name(each.name), page.feed_name(each.name)
        files[home] = page.render(each, evidence, titles, each.name in table.gallery)
        files[own_feed] = feed.render([each], each.title, own_feed, home, base)
    links = Links(
        {name: page.file_name(name) for name in titles},
        _FEED if told else None,
        repository=repository(),
        unmeasured={each.name: each.unmeasured for each in told if each.unmeasured},
    )
    with claim(out, files):
        publish(report, out, links, files)
