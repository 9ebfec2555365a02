"""A scenario's verdicts over the releases, as the shapes of a picture that is one unit wide for each release. Pure."""

from collections import defaultdict
from itertools import groupby

from fwbench.history.releases.model import Line, Span
from fwbench.site.chronicle import Chronicle, is_red

__all__ = ["HEIGHT", "shapes", "stretches", "ticks"]

HEIGHT = 12
_TICKS = 5
# Height tells verdicts apart where colour does not.
_RED, _PASS, _LOW = HEIGHT, HEIGHT // 2, HEIGHT // 6


def shapes(chronicle: Chronicle, line: Line) -> dict[str, str]:
    """An SVG path for each set of classes. A release of which nothing is known is left blank."""
    paths: dict[str, str] = defaultdict(str)
    left = 0
    for look, run in groupby(_look(chronicle, line, each) for each in chronicle.history.releases):
        width = len(list(run))
        if look:
            classes, height = look
            paths[classes] += f"M{left} {HEIGHT}h{width}v-{height}h-{width}z"
        left += width
    return paths


def _look(chronicle: Chronicle, line: Line, version: str) -> tuple[str, int] | None:
    history = chronicle.history
    if (reading := chronicle.readings[line].get(version)) is None:
        tried = history.releases[version].problem or version in history.entries[line]
        return ("error", _LOW) if tried else None
    entry = reading.entry
    classes = [chronicle.look(entry).tones]
    classes += ["inferred"] * (not reading.measured) + ["stale"] * chronicle.is_stale(line, entry)
    return " ".join(classes), _RED if is_red(entry) else _PASS if entry.verdict == "pass" else _LOW


def stretches(chronicle: Chronicle, line: Line) -> list[Span]:
    """The strip in words: the spans, cut where a pass gains or loses a mark."""
    entries = chronicle.history.entries[line]
    runs = (
        list(run)
        for span in chronicle.spans[line]
        for _, run in groupby(span.measured, lambda each: chronicle.look(entries[each]))
    )
    return [Span(run, entries[run[-1]]) for run in runs]


def ticks(versions: list[str]) -> list[tuple[str, float]]:
    """Evenly spread releases to name on the axis, each with its middle as a percentage of the width."""
    places = sorted({round(step * (len(versions) - 1) / (_TICKS - 1)) for step in range(_TICKS)})
    return [(versions[place], round(100 * (place + 0.5) / len(versions), 2)) for place in places if versions]
