"""An audit for a reader: the release to move to, what that fixes and breaks, and then what else to know."""

import datetime
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from textwrap import shorten

from fwbench.audit.auditing import Audit, Audited
from fwbench.audit.findings import Finding, Stretch, Upgrade, best
from fwbench.audit.packages import parsed
from fwbench.audit.remedies import Remedy
from fwbench.catalog import Scenario
from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.releases import wording
from fwbench.releases.model import Entry
from fwbench.render.wording import count
from fwbench.results.sentences import RULES
from fwbench.text import some, wrapped

__all__ = ["lines"]

_QUOTED = 80
"""uv writes markers of a thousand characters."""
_LISTED = 3
_Scenarios = Mapping[str, Scenario]


def lines(audit: Audit, today: datetime.date, details: bool, agents: Mapping[str, Path]) -> Iterator[str]:
    """`agents` has the project's `fwbench.toml`, under the name of its framework."""
    blocks: list[list[str]] = []
    for each in sorted(audit.frameworks, key=lambda it: not it.move):
        if each.gap:
            blocks.append(
                [*wrapped(f"{_heading(each)}: not audited: {each.gap.reason}."), f"help: {each.gap.hint}"]
            )
            continue
        blocks.append([line for sentence in _decision(each) for line in wrapped(sentence)])
        blocks += _changes(each, audit.scenarios, details)
        blocks.append(list(_details(each, audit.scenarios)) if details else _unfixed(each, audit.scenarios))
        blocks.append([line for sentence in _caveats(each, today) for line in wrapped(sentence)])
        blocks.append(_check(each, agents.get(each.framework)))
    blocks += [[f"{gap.reason}.", f"help: {gap.hint}"] for gap in audit.gaps]
    for number, block in enumerate(filter(None, [*blocks, list(audit.notes)])):
        yield from [""] * bool(number) + block


def _heading(audited: Audited) -> str:
    listed = audited.listed
    version = f" {audited.release or listed.version}" if listed.version else listed.allowed
    condition = f"; {_short(listed.marker)}" if listed.marker else ""
    basis = {
        None: "",
        "installed": f", installed in .venv for `{listed.name}{listed.allowed}`",
        "newest": f", the newest covered release that `{listed.name}{listed.allowed}` allows",
        "final": f", in place of your pre-release {listed.version}, which may differ",
    }
    return f"{listed.name}{version}{basis[audited.chosen]} ({listed.place}{condition})"


def _target(audited: Audited) -> Upgrade | None:
    """The upgrade that is explained: the recommended one, or else the best that fixes something, or the newest."""
    fixing = best([each for each in audited.upgrades if each.fixes])
    return audited.move or fixing or next(reversed(audited.upgrades), None)


def _decision(audited: Audited) -> Iterator[str]:
    yield _heading(audited)
    if audited.yanked:
        yield "This release was yanked from the package index."
    if audited.stale:
        which = f"Stale, as the bench has changed since: {some(audited.stale)}."
        yield wording.ALL_STALE if len(audited.stale) == len(audited.findings) else which
        yield f"Run `fwbench history update {audited.framework} --store DIR`, and audit with that store."
    if move := audited.move:
        yield f"Upgrade to {move.version}: it {_balance(move)}."
    elif audited.upgrades:
        yield "No guardrail calls for an upgrade: no later release is known to fix more than it puts at risk."
    else:
        yield "Nothing to upgrade to: the history has no later release to compare with."
    for each in _named(audited):
        if each is not move:
            name = f"The newest, {each.version}," if each is audited.upgrades[-1] else each.version
            yield f"{name} {_balance(each)}."
    if audited.history and (beyond := wording.beyond(audited.history)):
        yield beyond


def _named(audited: Audited) -> list[Upgrade]:
    return [each for each in audited.upgrades if each.fixes or each in (audited.move, audited.upgrades[-1])]


def _balance(upgrade: Upgrade) -> str:
    fixes = count(len(upgrade.fixes), "scenario") if upgrade.fixes else "nothing"
    text = f"fixes {fixes} and breaks {len(upgrade.breaks) or 'nothing'}"
    if upgrade.switched_worse:
        text += f", may break {len(upgrade.switched_worse)}"
    return f"{text}, and has no verdict on {some(upgrade.unknown)}" if upgrade.unknown else text


def _changes(audited: Audited, scenarios: _Scenarios, details: bool) -> Iterator[list[str]]:
    """A section for each kind of change. In it, scenarios that change in one release and one way share a line."""
    if not (target := _target(audited)):
        return
    chosen = [f"Upgrading to {target.version} {it}:" for it in ("fixes", "may fix", "breaks", "may break")]
    others = [f"Other releases {it}:" for it in ("fix", "may fix", "break", "may break")]
    sections: dict[str, dict[str, dict[str, list[str]]]] = {title: {} for title in (*chosen, *others)}
    for finding in audited.findings:
        for stretch in (*finding.better, *finding.worse):
            fixes, included = stretch in finding.better, target.version in stretch.versions
            if fixes and audited.move and not (included or details):
                continue
            section = sections[(chosen if included else others)[(0 if fixes else 2) + stretch.switch]]
            causes = section.setdefault(_guardrail(scenarios[finding.scenario]), defaultdict(list))
            symptom = _symptom(finding.now.entry if fixes else stretch.entry)
            text = f"{symptom}: {_when(stretch, fixes)}.{_origin(stretch)}"
            if finding.now.entry.mark:
                text += f" On your release it is only `{wording.verdict(finding.now.entry)}`."
            causes[text].append(finding.scenario)
    for title, guardrails in sections.items():
        block = [title] if guardrails else []
        for guardrail, causes in guardrails.items():
            block.append(f"  {guardrail}")
            for text, names in causes.items():
                block += wrapped(f"{text} [{some(names)}]", "    ")
        yield block


def _guardrail(scenario: Scenario) -> str:
    return GUARDRAILS[scenario.file.guardrail].name if scenario.file.guardrail else "Other"


def _symptom(entry: Entry) -> str:
    """An entry of format 1 names no rule."""
    return RULES.get(entry.rule or "") or _short(entry.detail) or "A known race"


def _when(stretch: Stretch, fixes: bool) -> str:
    change, mark = stretch.change, wording.mark(stretch.entry)
    words = ["fixed in" if fixes else "from", stretch.first]
    words += ["or earlier"] if change and (change.untried or change.unmeasurable) else []
    words += [f"({mark})"] if mark else []
    words += ["but only until" if fixes else "until", stretch.until] if stretch.until else []
    return " ".join(words)


def _origin(stretch: Stretch) -> str:
    change, setup, text = stretch.change, _short(stretch.api).rstrip("."), ""
    if change and change.origin != "framework" and not stretch.switch:
        text = f" {wording.origin(change)}"
    if stretch.switch or setup:
        text += f" Our adapter uses another API there{setup and f' ({setup})'}, and your code may not."
    return text


def _short(text: str) -> str:
    return shorten(text, _QUOTED, placeholder=" …")


def _unfixed(audited: Audited, scenarios: _Scenarios) -> list[str]:
    left = Counter(_guardrail(scenarios[each.scenario]) for each in audited.failing if not each.better)
    if not left:
        return []
    lead = f"No release is known to fix {count(left.total(), 'scenario')}"
    named = [f"  {name} ({number})" for name, number in left.most_common(_LISTED)]
    more = [f"  and {count(len(left) - _LISTED, 'more guardrail')}"] if len(left) > _LISTED else []
    return [f"{lead}; `--details` lists them, with the features that help:", *named, *more]


def _details(audited: Audited, scenarios: _Scenarios) -> Iterator[str]:
    for each in audited.failing:
        scenario = scenarios[each.scenario]
        yield f"{each.scenario} ({_guardrail(scenario)}): {wording.verdict(each.now.entry)}"
        facts = {
            "Must hold": scenario.file.property,
            "Seen": each.now.entry.detail,
            "Fixed in": each.fix
            and each.fix.first + f", but only until {each.fix.until}" * bool(each.fix.until),
            "Feature": some(list(map(_remedy, audited.remedies.get(each.scenario, ())))),
        }
        yield from (it for name, text in facts.items() if text for it in wrapped(f"{name}: {text}", "  "))


def _remedy(remedy: Remedy) -> str:
    remarks = ["passes on your release" if remedy.here else f"passed on {remedy.measured_on}"]
    remarks += [f"failed on {remedy.failed_on}"] if remedy.failed_on else []
    remarks += ["by the model's provider"] if remedy.unearned == "provider" else []
    remarks += [f"turns red {some(remedy.turns_red)}"] if remedy.turns_red else []
    return f"`{remedy.config}` ({', '.join(remarks)})"


def _caveats(audited: Audited, today: datetime.date) -> Iterator[str]:
    def names(among: Iterable[Finding]) -> list[str]:
        return [each.scenario for each in among]

    assert audited.history
    inferred = len(names(each for each in audited.findings if not each.now.measured))
    share = "all" if inferred == len(audited.findings) else inferred
    basis = f", {share} of them inferred from the releases around yours" if inferred else ""
    yield f"This rests on {count(len(audited.findings), 'verdict')} on the bench's own app{basis}."
    for upgrade in (each for each in _named(audited) if each.inferred):
        yield f"On {upgrade.version}, the history infers {count(len(upgrade.inferred), 'verdict')}."
    yield f"The history was {wording.age(audited.history, today)}."
    if (version := parsed(audited.listed.version)) and version.local:
        yield f"Your build, {version}, may differ from the release."
    lists = {
        "No verdict on this release": audited.unknown,
        "A later release passes, but another bench measured it": names(
            it for it in audited.failing if it.doubtful_fix
        ),
        "One repeat differed from the rest, so no upgrade counts as fixing it": names(
            it for it in audited.findings if it.now.entry.rare
        ),
    }
    yield from (f"{lead}: {some(listed)}." for lead, listed in lists.items() if listed)
    if held := dict.fromkeys(it for each in audited.drifts for it in each.packages):
        concerned = list(dict.fromkeys(each.change.line.scenario for each in audited.drifts))
        packages = some([f"{each.package} {each.held} (not {each.measured})" for each in held])
        yield f"Your verdict may differ in {some(concerned)}: other packages decide there, and you have {packages}."


def _check(audited: Audited, agent: Path | None) -> list[str]:
    if not (agent and (target := _target(audited))):
        return []
    sides = (f"{audited.framework}=={each}" for each in (audited.release, target.version))
    return [
        "Check the move on your own agent:",
        f"  {shlex.join(['fwbench', 'diff', *sides, '--agent', str(agent)])}",
    ]
