"""Established changes as an Atom feed (RFC 4287), with an entry for each release that has any.

Nothing in it depends on the clock, and no id on where the site is served.
"""

import datetime
import uuid
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fwbench.render.wording import count
from fwbench.site import page
from fwbench.site.chronicle import Chronicle, Event

__all__ = ["render"]

_ATOM = "http://www.w3.org/2005/Atom"
_NAMESPACE = uuid.UUID("3b0c6f0e-52d4-4a7b-9d57-6c1f8e2a94d3")
"""Every id derives from it: with another, subscribers would get each entry again."""
_NOUNS = {"regression": "regression", "fix": "fix", "change": "other change"}


def render(chronicles: Sequence[Chronicle], subject: str, name: str, home: str, base: str) -> str:
    """`name` is the feed's file and `home` its page. `base` goes before each link, and may be empty."""
    events = [(chronicle, event) for chronicle in chronicles for event in chronicle.events]
    events.sort(key=lambda each: _date(*each), reverse=True)
    updated = max([each.history.updated for each in chronicles] + [_updated(*each) for each in events])
    feed = Element("feed", {"xmlns": _ATOM, "xml:lang": "en"})
    _describe(feed, name, f"fwbench: changes in {subject}", updated, base + home)
    SubElement(feed, "link", rel="self", type="application/atom+xml", href=base + name)
    SubElement(SubElement(feed, "author"), "name").text = "fwbench"
    feed.extend(_entry(chronicle, event, base) for chronicle, event in events)
    indent(feed)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(feed, encoding="unicode")}\n'


def _entry(chronicle: Chronicle, event: Event, base: str) -> Element:
    entry, version = Element("entry"), event.release.version
    changes = [finding[0] for finding in event.findings]
    kinds = Counter(map(chronicle.kind, changes))
    summary = ", ".join(count(number, _NOUNS[kind]) for kind, number in kinds.items())
    if others := sum(each.origin == "companion" for each in changes):
        summary += f" ({others} from a companion package)"
    _describe(
        entry,
        f"{chronicle.name}=={version}",
        f"{chronicle.title} {version}: {summary}",
        _updated(chronicle, event),
        f"{base}{page.file_name(chronicle.name)}#release/{version}",
    )
    SubElement(entry, "published").text = f"{_date(chronicle, event)}T00:00:00Z"
    SubElement(entry, "category", term=chronicle.name, label=chronicle.title)
    content = page.templates().get_template("entry.html.jinja").render(chronicle=chronicle, event=event)
    SubElement(entry, "content", type="html").text = content
    return entry


def _describe(node: Element, identity: str, title: str, updated: datetime.date, link: str) -> None:
    SubElement(node, "id").text = uuid.uuid5(_NAMESPACE, identity).urn
    SubElement(node, "title").text = title
    SubElement(node, "updated").text = f"{updated}T00:00:00Z"
    SubElement(node, "link", rel="alternate", type="text/html", href=link)


def _updated(chronicle: Chronicle, event: Event) -> datetime.date:
    """An entry changes only when a release on which it rests is measured."""
    changes = (change for finding in event.findings for change in finding)
    versions = (it for each in changes for it in (each.before, *each.unmeasurable, each.after))
    return max(
        _date(chronicle, event),
        *(chronicle.history.releases[it].tried or datetime.date.min for it in versions),
    )


def _date(chronicle: Chronicle, event: Event) -> datetime.date:
    """Not every package index tells when a release came out."""
    return event.release.date or event.release.tried or chronicle.history.updated
