"""Which differences between two states of a history deserve an issue, and what each issue says. Pure."""

import datetime
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from packaging.version import Version

from fwbench.gate.summary import MARKDOWN_LIMIT
from fwbench.releases import wording
from fwbench.releases.model import Change, History, Line
from fwbench.releases.outbox import Notice
from fwbench.render.markdown import code
from fwbench.render.wording import count
from fwbench.text import some, some_named

__all__ = ["RECENT", "notices"]

RECENT = datetime.timedelta(days=28)
"""How long before the last run a release may have come out. A run that timed out leaves its work to the next."""
_QUOTED = 500
_NAMED = 3


def notices(old: History, new: History, told: Collection[str]) -> list[Notice]:
    """`told` has the facts of earlier notices."""
    recent = [version for version in new.releases if _is_recent(version, old, new)]
    by_release: dict[str, list[Change]] = defaultdict(list)
    for change in _losses(old, new):
        if change.after in recent and not any(fact in told for fact in _facts(new, change)):
            by_release[change.after].append(change)
    found = [_release(new, by_release[version]) for version in recent if version in by_release]
    troubles = {
        version: reasons
        for version in recent
        if _unmeasured_fact(new, version) not in told
        and (reasons := _troubles(new, version))
        and not _troubles(old, version)
    }
    return [*found, _unmeasured(new, troubles)] if troubles else found


def _is_recent(version: str, old: History, new: History) -> bool:
    """What is found in an older release, while a gap is filled, is history and not news."""
    known, date = old.releases.get(version), new.releases[version].date
    if date and date >= old.updated - RECENT:
        return True
    if known:
        return known.due
    return not date or all(Version(version) > Version(each) for each in old.releases)


def _is_loss(change: Change) -> bool:
    """More than the regressions: a real one can come in the very release where our adapter switches."""
    return change.direction == "regression" or change.old.state == "pass"


def _losses(old: History, new: History) -> Iterator[Change]:
    for config in new.configs:
        earlier = {(each.line, each.after): each for each in old.changes(config) if _is_loss(each)}
        for change in new.changes(config):
            known = earlier.get((change.line, change.after))
            if not _is_loss(change) or change.untried or (known and known.origin):
                continue
            # One that two runs could not confirm, say because the good release no longer installs, waits no longer.
            if change.origin or (known and not known.untried and old.updated < new.updated):
                yield change


def _facts(history: History, change: Change) -> list[str]:
    """One for each release that may be the first bad one, so that it is not told again once that is known."""
    place = f"{history.framework} {change.line.config} {change.line.scenario}"
    return [f"regression {place} {version}" for version in (*change.unmeasurable, change.after)]


def _release(history: History, changes: Sequence[Change]) -> Notice:
    """The title speaks of the regressions alone, and is neutral if there is none."""
    name, release = history.framework, history.releases[changes[0].after]
    regressions = [each for each in changes if each.kind == "regression"]
    others = [each for each in changes if each.kind != "regression"]
    titled = regressions or others
    noun = (
        "Regression"
        if regressions
        else "Change"
        if any(each.confirmed for each in others)
        else "Unconfirmed change"
    )
    qualifier = (
        ", from a companion package"
        if all(each.origin == "companion" for each in titled)
        else ", where our adapter changes its mechanism"
        if all(each.switched for each in titled)
        else ""
    )
    came_out = f", which came out on {release.date}," if release.date else ""
    claims = []
    if regressions:
        claims.append(f"is worse in {count(len(_scenarios(regressions)), 'scenario')}")
    if others:
        number = count(len(_scenarios(others)), "scenario")
        claims.append(f"has another verdict in {number}, where it is not known that the release is the cause")
    return Notice(
        label="release-regression" if regressions else "release-change",
        title=f"{noun} {wording.where(titled[0])} of {name}{qualifier}: {some(_scenarios(titled))}",
        body=_body(
            f"{name} {release.version}{came_out} {', and '.join(claims)}.",
            [*(_change(history, change) for change in (*regressions, *others)), *_circumstances(changes)],
        ),
        facts=[fact for change in changes for fact in _facts(history, change)],
    )


def _scenarios(changes: Sequence[Change]) -> list[str]:
    return sorted({change.line.scenario for change in changes})


def _change(history: History, change: Change) -> str:
    name, line = history.framework, change.line
    # Package names come from the framework's environment, so they are listed apart, as code.
    bare = replace(change, trace=change.trace and replace(change.trace, packages={}))
    first, last = (
        ("First bad release", "Last good release")
        if change.kind == "regression"
        else ("First release with the new verdict", "Last release with the old one")
    )
    items = [f"{first}: **{change.after}**", f"{last}: {change.before}"]
    if change.unmeasurable:
        items[0] += f", or one without a firm verdict: {', '.join(change.unmeasurable)}"
    items.append(f"Origin: {wording.origin(bare)}")
    if change.new.detail:
        items.append(f"What happens: {_quote(change.new.detail)}")
    later = history.measured(line)
    since = later[[version for version, _ in later].index(change.after) :]
    if again := next((it for it in since if it[1].state == "pass" and history.recommendable(it[0])), None):
        mark = wording.mark(again[1])
        items.append(f"It passes again in {again[0]}{f' ({mark})' if mark else ''}.")
    words = ["diff", f"{name}=={change.before}", f"{name}=={change.after}"]
    heading = f"### `{line.scenario}` in `{line.config}`: {wording.verdicts(change)}"
    return f"{heading}\n\n{_list(items)}\n\n{_command(history, words, [line])}"


def _circumstances(changes: Sequence[Change]) -> Iterator[str]:
    if moved := dict.fromkeys(each for change in changes for each in wording.companions(change)):
        yield f"### Other packages that differ\n\n{_list(map(_quote, moved))}"
    for before, after in dict.fromkeys(change.setups for change in changes if change.setups):
        yield f"### The adapter's mechanism\n\n{_list([f'Before: {_quote(before)}', f'After: {_quote(after)}'])}"


def _unmeasured_fact(history: History, version: str) -> str:
    return f"unmeasured {history.framework} {version}"


def _troubles(history: History, version: str) -> dict[str, list[Line]]:
    """By reason, the lines that a release is the first not to tell. None are listed if nothing ran at all."""
    release = history.releases.get(version)
    if release and release.problem:
        return {release.problem: []}
    found = defaultdict(list)
    for line, entries in sorted(history.entries.items()):
        if (entry := entries.get(version)) and entry.verdict == "error":
            verdicts = [(each, entries[each].verdict) for each in history.releases if each in entries]
            place = verdicts.index((version, "error"))
            if not place or verdicts[place - 1][1] != "error":
                found[entry.detail].append(line)
    return found


def _unmeasured(history: History, troubles: dict[str, dict[str, list[Line]]]) -> Notice:
    name, sections = history.framework, []
    for version, reasons in troubles.items():
        items = [
            f"{some_named(line.scenario for line in lines) or 'Nothing ran'}: {_quote(reason)}"
            for reason, lines in reasons.items()
        ]
        lines = [line for each in reasons.values() for line in each]
        command = _command(history, ["run", f"{name}=={version}"], lines[:_NAMED])
        sections.append(f"### {name} {version}\n\n{_list(items)}\n\n{command}")
    whole = any(history.releases[version].problem for version in troubles)
    return Notice(
        label="release-unmeasured",
        title=f"The bench could not measure {'' if whole else 'all of '}{name} {some(list(troubles))}",
        body=_body(
            "This says nothing about the framework's guardrails, and is not published as a verdict. The cause may be "
            "our adapter, the package index that was used, the release's packaging or the machine. "
            "Later runs try again.",
            sections,
        ),
        facts=[_unmeasured_fact(history, version) for version in troubles],
    )


def _command(history: History, words: Sequence[str], lines: Sequence[Line]) -> str:
    configs = dict.fromkeys(line.config for line in lines) or ["reference"]
    options = [
        *(word for config in configs for word in ("--config", config)),
        *(word for line in lines for word in ("--scenario", line.scenario)),
    ]
    return f"```sh\n{shlex.join(['fwbench', *words, *options, '--python', history.python])}\n```"


def _quote(text: str) -> str:
    """In a code span, a framework's text cannot mention a user, refer to an issue or show an image."""
    return code(text if len(text) <= _QUOTED else f"{text[:_QUOTED]}…")


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _body(opening: str, sections: Sequence[str]) -> str:
    body = opening
    for place, section in enumerate(sections):
        if len(body) + len(section) > MARKDOWN_LIMIT:
            return f"{body}\n\nThere is no room for {count(len(sections) - place, 'more section')}.\n"
        body += f"\n\n{section}"
    return body + "\n"
