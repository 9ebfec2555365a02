"""A short list of configurations in which every feature, and every pair that can be combined, appears."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations_with_replacement

from fwbench.envs.framework import REFERENCE, Framework, canonical, tokens

_Pair = tuple[str, str]
"""Sorted. A feature on its own is paired with itself."""


def sweep(framework: Framework, versions: Iterable[str], named: Sequence[str] = ()) -> list[str]:
    """One list for all of `versions`: each release's pairs are in configurations that it can run.

    The configurations in `named` come along, and bring the engines in them that need a server.
    """
    named = [canonical(config) for config in named if framework.offers(config)]
    asked = framework.expand(word for each in named for word in tokens(each) if word in framework.features)
    servers = {name for name, each in framework.features.items() if each.server} - set(asked)
    # These run only some suites, so a pair of other features must also appear without them.
    separate = {name for name, each in framework.features.items() if each.separate}
    pools = {
        tuple(sorted(name for name in framework.available(version) if not out & {*framework.expand([name])}))
        for version in versions
        for out in (servers | separate, servers)
    }
    rows: list[frozenset[str]] = []
    for pool in sorted(pools, key=lambda each: (len(each), each)):
        rows += _cover(framework, pool, [row for row in rows if row <= set(pool)])
    return list(dict.fromkeys([REFERENCE, *(_name(framework, row) for row in rows), *named]))


def _pairs(features: Iterable[str]) -> set[_Pair]:
    return set(combinations_with_replacement(sorted(features), 2))


def _cover(framework: Framework, pool: Sequence[str], rows: list[frozenset[str]]) -> list[frozenset[str]]:
    """Greedy: each row starts from a pair whose features have the most rivals, since those set the count."""
    allowed = {pair for pair in _pairs(pool) if not framework.conflict(pair)}
    left = allowed.difference(*map(_pairs, rows))
    rivals = {name: len(pool) - sum(name in pair for pair in allowed) for name in pool}
    closure = cache(lambda name: frozenset(framework.expand([name])))
    added = []
    while left:
        seed = max(sorted(left), key=lambda pair: (pair[0] != pair[1], rivals[pair[0]] + rivals[pair[1]]))
        row = closure(seed[0]) | closure(seed[1])
        while True:
            wider = [row | closure(name) for name in pool if name not in row]
            options = [row, *(each for each in wider if _pairs(each) <= allowed)]
            best = max(options, key=lambda each: len(_pairs(each) & left))
            if best == row:
                break
            row = best
        left -= _pairs(row)
        added.append(row)
    for row in list(added):
        if _pairs(row) <= set().union(*(_pairs(other) for other in (*rows, *added) if other != row)):
            added.remove(row)
    return added


def _name(framework: Framework, row: frozenset[str]) -> str:
    return canonical("+".join(framework.outermost(row)))
