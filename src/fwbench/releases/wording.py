"""How a history is put into words, so that the terminal, the site and the weekly news say the same. Pure."""

import datetime
import re
from collections.abc import Collection, Iterable, Sequence

from fwbench.releases.model import Change, Entry, History, Unearned
from fwbench.render.wording import count, share
from fwbench.text import some

__all__ = [
    "ALL_STALE",
    "NOT_INSTALLED",
    "RARE",
    "age",
    "beyond",
    "companions",
    "mark",
    "measured",
    "mechanism",
    "origin",
    "suspects",
    "verdict",
    "verdicts",
    "where",
]

ALL_STALE = (
    "All of these verdicts are stale: an earlier bench measured them, and today's may judge otherwise."
)
NOT_INSTALLED = (
    "An install can fail merely because the package index that was used lacks a release or a part of it."
)
RARE = "One repeat differed from the rest. Other releases may hide the same race, so it makes no regression and no fix."

_MARKS = {"app-code": "app", "provider": "provider", "unreached": "unreached"}
_NEAR = re.compile("agent|anthropic|crewai|genai|langchain|langgraph|llm|mcp|openai|pydantic")


def verdicts(change: Change) -> str:
    """Such as `pass → fail`."""
    return f"{verdict(change.old)} → {verdict(change.new)}"


def verdict(entry: Entry, maybe: Sequence[Unearned] = ()) -> str:
    """With its mark, as in `pass (app)`. `maybe` is that of a reading."""
    remark = "race" if entry.state == "race" else "rare" if entry.rare else mark(entry, maybe)
    return f"{entry.verdict} ({remark})" if remark else entry.verdict


def mark(entry: Entry, maybe: Sequence[Unearned] = ()) -> str:
    """Empty unless the verdict is not, or may not be, the framework's doing alone."""
    if maybe:
        return f"maybe {' or '.join(_MARKS[each] for each in maybe)}"
    return _MARKS[who] if (who := entry.mark or entry.blame) else ""


def where(change: Change) -> str:
    """`in 1.9.1`, or `after 1.8.0 and by 1.9.1` while a release in between may be the one."""
    if change.untried or change.unmeasurable:
        return f"after {change.before} and by {change.after}"
    return f"in {change.after}"


def origin(change: Change) -> str:
    """One sentence on what made the verdict change."""
    if change.one_sided:
        return "Our adapter runs the scenario on only one of the two releases."
    match change.origin:
        case "framework":
            return "The framework changed."
        case "companion":
            return f"A companion package changed, not the framework{_listed(change)}."
        case "mechanism":
            return "Our adapter uses another mechanism from this release on; that or the release itself is the cause."
        case "unclear" if change.switched:
            return (
                "The framework, a companion package or our adapter's mechanism changed; "
                f"they could not be tried apart{_listed(change)}."
            )
        case "unclear":
            return f"The framework or a companion package changed; they could not be tried apart{_listed(change)}."
    if change.untried:
        return "Not yet narrowed to one release."
    return "Not yet traced to its origin." if change.confirmed else "Not yet confirmed by repeats."


def mechanism(change: Change) -> list[str]:
    """What our adapter does differently on the two releases, for this scenario."""
    if not (change.switched and change.setups):
        return []
    sides = zip((change.before, change.after), change.setups, strict=True)
    return [f"Our adapter on {version}: {text}" for version, text in sides if text]


def companions(change: Change) -> list[str]:
    """The other packages that moved with the change, such as `mcp 1.9.0 → 1.10.0`."""
    packages = change.trace.packages if change.trace else {}
    return [
        f"{name} {old} → {new}" if old and new else f"{name} {new} added" if new else f"{name} {old} removed"
        for name in _likeliest(packages)
        for old, new in [packages[name]]
    ]


def _likeliest(packages: Iterable[str]) -> list[str]:
    """A trace does not tell which of them made the change, so those that handle agents and models come first."""
    return sorted(packages, key=lambda name: (not _NEAR.search(name), name))


def suspects(packages: Collection[str]) -> list[str]:
    """Those that handle agents and models, if there are any."""
    return sorted(filter(_NEAR.search, packages)) or sorted(packages)


def _listed(change: Change) -> str:
    moved = companions(change)
    among = "among " if len(moved) > 1 else ""
    return f" ({among}{some(moved)})" if moved else ""


def measured(history: History, version: str, config: str = "reference") -> str:
    """A release that only narrows a change runs a few scenarios. Its other verdicts are inferred."""
    entries = [history.current(line).get(version) for line in history.lines(config)]
    return share(sum(bool(each and each.tells) for each in entries), len(entries))


def beyond(history: History) -> str | None:
    """A sentence on the releases after the last that has a verdict."""
    newer = history.beyond()
    if len(newer) in (0, len(history.releases)):
        return None
    last = list(history.releases)[-len(newer) - 1]
    why = {"could not be installed or started" if each.problem else "not measured yet" for each in newer}
    return (
        f"No verdict on {count(len(newer), 'release')} after {last}, up to {newer[-1].version}: "
        f"{', or '.join(sorted(why))}."
    )


def age(history: History, today: datetime.date) -> str:
    """Such as `updated 2026-12-25, 3 days ago`."""
    days = (today - history.updated).days
    ago = "today" if days <= 0 else "yesterday" if days == 1 else f"{days} days ago"
    return f"updated {history.updated}, {ago}"
