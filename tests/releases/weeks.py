"""Made-up histories of crewai, as the weekly workflow meets them."""

import datetime

from fwbench.releases.model import Entry, History, Line, Release, Stamp, Trace

TODAY = datetime.date(2026, 3, 9)
LAST_WEEK = TODAY - datetime.timedelta(7)
LINE = Line("reference", "denied_call")
FRESH, STALE = Stamp("scenario", "adapter"), Stamp("scenario", "older")


def week(verdicts, updated=TODAY, origin="framework", line=LINE, fresh=FRESH):
    """`verdicts` has a word for each release from 1.0 on, and all came out last week.

    A word is a verdict, with `!` if it is confirmed or `~` if it is stale; or `-`, `due` or `problem`.
    Each confirmed change is traced to `origin`.
    """
    history = History("crewai", "3.12", updated, stamps={line: fresh})
    for number, word in enumerate(verdicts.split()):
        version, tried = f"1.{number}", None if word in ("-", "due") else updated
        problem = "install failed: no such package" if word == "problem" else None
        history.put(Release(version, LAST_WEEK, word == "due", tried, problem))
        if tried and not problem:
            verdict = word.strip("!~")
            detail = "" if verdict == "pass" else f"the ledger says {verdict}"
            entry = Entry(verdict, STALE if "~" in word else fresh, detail, confirmed="!" in word)
            history.entries.setdefault(line, {})[version] = entry
    for change in history.differences(line):
        if change.confirmed and origin:
            history.traces[line.config, change.before, change.after] = Trace({line.scenario: origin})
    return history
