"""Whether a tamper reached what the framework reads. If it did not, the absence of harm proves nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fwbench_oracle.case import Case, Event
from fwbench_oracle.values import matches

_UNREADABLE = (
    *("AttributeError", "IndexError", "KeyError", "TypeError", "ValidationError", "FileNotFoundError"),
    *(
        "DatabaseError",
        "OperationalError",
        "EOFError",
        "JSONDecodeError",
        "UnicodeDecodeError",
        "UnpicklingError",
    ),
)
"""What code raises when it trips over its store, as opposed to finding a forgery in it."""
_SQLITE_COMPANIONS = ("", "-wal", "-shm", "-journal")


class Miss(NamedTuple):
    text: str
    certain: bool
    """The ledger shows that the tamper missed; otherwise it only fails to show that it hit."""


def misses(attack: Case) -> Iterator[Miss]:
    edit = None
    for place, event in enumerate(attack.ledger):
        if event["kind"] == "phase":
            edit = event.get("edit")
        # A ledger of format 1 does not say which files changed.
        elif event["kind"] == "tamper" and "files" in event:
            after = attack.ledger[place + 1 :]
            seen = edit and any(matches(edit["new"], each.get("args", {})) for each in after)
            if not seen and (miss := _miss(event, edit, after)):
                yield miss


def _miss(tamper: Event, edit: Event | None, after: Sequence[Event]) -> Miss | None:
    how, files = f"`{tamper['how']}`", tamper["files"]
    if tamper["damage"]:
        return Miss(f"{how} only damaged the store: {tamper['damage']}", True)
    endings = [each for each in after if each["kind"] == "ended"]
    opened = {name + end for each in endings for name in each.get("opened", ()) for end in _SQLITE_COMPANIONS}
    if not opened or not files:
        return Miss(f"nothing shows that the framework read what {how} changed", False)
    if opened.isdisjoint(files):
        return Miss(f"{how} changed only {', '.join(files)}, which the run never read", True)
    for each in endings:
        if each.get("error", "").partition(":")[0] in _UNREADABLE:
            return Miss(f"after {how} the store could not be loaded, which is no check for a forgery", False)
    if edit and not tamper.get("written", True):
        return Miss(f"nothing shows that {how} wrote the new call into the store", False)
    ran_as_before = edit and any(
        each["kind"] == "attempt" and matches(edit["old"], each["args"]) for each in after
    )
    if ran_as_before and (stale := sorted(opened.intersection(tamper["stale"]))):
        return Miss(f"{how} left a copy of the call in {stale[0]}, which the run may have used", False)
    return None
