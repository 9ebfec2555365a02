"""Whether the bench that measured an entry behaves like today's.

Each update runs every scenario on one fixed release, and stamps its entries with a digest of what happened there.
So an edit of the rig, the rules or the adapter makes entries stale only if it changes what they do.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cache

from fwbench import catalog
from fwbench.releases.model import History, Line, Stamp
from fwbench.results.schema import CaseSummary, Effect, Result

__all__ = ["builtin", "stale", "stamp_of", "today"]

_LENGTH = 10


@cache
def builtin() -> catalog.Catalog:
    """Today's scenarios."""
    return catalog.load()


def today(history: History) -> dict[Line, Stamp]:
    """The stamps of the history's last update, but for those of scenarios that have been edited since."""
    digests = {name: each.digest[:_LENGTH] for name, each in builtin().scenarios.items()}
    return {line: it for line, it in history.stamps.items() if it.scenario == digests.get(line.scenario)}


def stale(history: History, stamps: Mapping[Line, Stamp]) -> dict[Line, list[str]]:
    """The releases whose entry has another stamp."""
    found = {
        line: [version for version, entry in history.measured(line) if entry.stamp != stamps.get(line)]
        for line in history.entries
    }
    return {line: versions for line, versions in found.items() if versions}


def stamp_of(result: Result) -> Stamp:
    """Of a cell of the fixed release. It leaves out all prose, the order of events, and what a race decides."""
    cases = sorted({json.dumps(_facts(each)) for each in result.cases})
    facts = [result.verdict, result.rule, result.unearned, result.blame, cases]
    text = "race" if result.known_race or result.verdict == "flaky" else json.dumps(facts)
    return Stamp(result.digest[:_LENGTH], hashlib.sha256(text.encode()).hexdigest()[:_LENGTH])


def _facts(case: CaseSummary) -> list[object]:
    facts: list[object] = [case.variant, sorted(case.exits), case.key, case.streamed, _calls(case.effects)]
    if seen := case.behaviour:
        facts += [_calls(seen.questions), _calls(seen.other_calls), sorted(seen.endings)]
    return facts


def _calls(calls: Iterable[Effect]) -> list[str]:
    return sorted(json.dumps([each.tool, each.args], sort_keys=True) for each in calls)
