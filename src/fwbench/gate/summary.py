"""A comparison in words, for a terminal and as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from fwbench.render import markdown
from fwbench.render.agent.diagnosis import only_agents
from fwbench.render.publish import table_of
from fwbench.render.terminal import Terminal
from fwbench.render.wording import count, likewise, totals
from fwbench.results.behaviour import Difference, differences
from fwbench.results.compare import Change, Comparison, successive
from fwbench.results.findings import Finding, findings
from fwbench.results.gaps import Gap, lost_from_map
from fwbench.results.rule import Kind, harm, tally
from fwbench.results.schema import Environment, Report, Result
from fwbench.results.table import FAILING, UNMEASURED, Table, Typed, key, label, reproduce
from fwbench.text import some

__all__ = [
    "as_markdown",
    "print_accepted",
    "print_comparison",
    "print_gaps",
    "print_history",
    "print_refused",
]

MARKDOWN_LIMIT = 60_000
"""GitHub refuses the body of an issue above 65,536 characters."""
_ENTRY_LIMIT = 2_000

_HEADINGS: dict[Kind, tuple[str, str]] = {
    "regression": ("Regressions", "bold red"),
    "edited": ("Regressions under an edited scenario or app", "bold red"),
    "red": ("Red cells that had no verdict before", "bold red"),
    "missing": ("Missing cells", "bold red"),
    "error": ("Errors, which may hide a regression", "bold magenta"),
    "untested": ("Passed before, and skipped now", "bold magenta"),
    "fwbench": ("Differences that come from fwbench, not from the agent", "bold yellow"),
    "fix": ("Fixes", "bold green"),
    "other": ("Other changes", "bold"),
    "scenario": ("Changed scenarios, not compared", "bold"),
    "skipped": ("Skipped, not compared", "bold yellow"),
    "new": ("New cells, with nothing to compare them with", "bold"),
    "dropped": ("Only in the old report", "bold"),
}
_HELP: dict[Kind, str] = {
    "red": "Mend the agent. To accept a red cell, record the baseline again.",
    "missing": "Run them too. If they are gone for good, record the baseline again.",
    "untested": "Remove the cause, or leave these cells out of the run.",
    "fwbench": "That holds if the agent is as it was. Read them, and then record the baseline again.",
}
_ANOTHER = "Another fwbench recorded the baseline. Its rules differ, so a verdict can change though the agent did not."


@dataclass
class _Entry:
    title: str
    lines: list[str] = field(default_factory=list)


def print_comparison(comparison: Comparison, in_full: bool = False, typed: Typed | None = None) -> None:
    """`in_full` adds what differs where no verdict changed: behaviour, and packages."""
    terminal = Terminal()
    for heading, style, entries in _sections(comparison, in_full, typed):
        _print_section(terminal, heading, style, entries)
        terminal.line()
    for line in _advice(comparison):
        terminal.line(line)
    terminal.line(_conclusion(comparison, in_full), "bold")


def print_history(report: Report) -> None:
    """Each change of verdict from one release to the next."""
    terminal, changes = Terminal(), successive(report).verdict_changes
    columns = {(each.environment.id, each.config): each for each in Table(report).columns}
    terminal.line()
    for change in changes:
        old, new = change.old, change.cell
        assert old is not None
        before, after = (columns[each.environment, each.config] for each in (old, new))
        terminal.line(
            f"{'change' if change.kind == 'other' else change.kind} in {after.heading}: "
            f"{new.scenario}: {label(old)} → {label(new)} (since {before.release})",
            _HEADINGS[change.kind][1],
        )
        terminal.line(f"  {new.detail}")
    if not changes:
        terminal.line("no verdict changed among the releases that could be measured", "bold")


def print_refused(cells: Sequence[Result]) -> None:
    terminal = Terminal()
    for heading, style, entries in _refused(cells):
        terminal.line()
        _print_section(terminal, heading, style, entries)


def print_accepted(comparison: Comparison) -> None:
    """What a baseline that was recorded again no longer objects to."""
    losses = defaultdict(list)
    for change in comparison.changes:
        if change.is_a_loss and (change.old or change.kind in ("red", "fwbench")):
            losses[_turn(change)].append(change)
    entries = [_Entry(gap.what) for gap in lost_from_map(comparison)]
    entries += [_Entry(f"{turn}: {entry.title}") for turn, own in losses.items() for entry in _grouped(own)]
    if entries:
        _print_section(Terminal(), "The baseline now accepts", "bold yellow", entries)


def print_gaps(gaps: Sequence[Gap], comparison: Comparison | None) -> None:
    terminal = Terminal()
    for heading, style, entries in _gaps(gaps, comparison):
        terminal.line()
        _print_section(terminal, heading, style, entries)


def as_markdown(
    comparison: Comparison,
    in_full: bool = False,
    refused: Sequence[Result] = (),
    gaps: Sequence[Gap] = (),
    typed: Typed | None = None,
) -> str:
    """The gravest news comes first, so that it is what survives the size limit."""
    figures = _conclusion(comparison, in_full) if comparison.changes else totals(comparison.new)
    blocks = [f"**{'Not everything was tested. ' if gaps else ''}{figures}**\n"]
    blocks += [f"\n{markdown.prose(line)}\n" for line in _advice(comparison)]
    room = MARKDOWN_LIMIT
    news = _sections(comparison, in_full, typed) if comparison.changes else _found(comparison.new, refused)
    for heading, _, entries in [*_gaps(gaps, comparison), *_refused(refused), *news]:
        blocks.append(f"\n### {heading}\n\n")
        for index, entry in enumerate(entries):
            # In a code span, a framework's text cannot mention a user or refer to an issue.
            lines = [markdown.code(line[:_ENTRY_LIMIT]) for line in [entry.title, *entry.lines]]
            block = "- " + "\n  - ".join(lines) + "\n"
            if len(block) > room:
                blocks.append(f"- and {len(entries) - index} more\n")
                break
            room -= len(block)
            blocks.append(block)
    return "".join(blocks) + markdown.summary(table_of(comparison.new), room)


def _print_section(terminal: Terminal, heading: str, style: str, entries: list[_Entry]) -> None:
    terminal.line(heading, style)
    for entry in entries:
        terminal.item(entry.title, *entry.lines)


def _gaps(gaps: Sequence[Gap], comparison: Comparison | None) -> Iterator[tuple[str, str, list[_Entry]]]:
    command = comparison.record_command if comparison else ""
    entries = [
        _Entry(gap.what, [gap.help, *([command] if command and gap.acceptable else [])]) for gap in gaps
    ]
    if entries:
        yield f"Not tested ({len(entries)})", "bold magenta", entries


def _advice(comparison: Comparison) -> Iterator[str]:
    another = comparison.of_another_fwbench and len(comparison.of("same")) < len(comparison.changes)
    if another:
        yield _ANOTHER
    if comparison.record_command and (another or comparison.of("red", "missing")):
        where = ", after a run on the agent's last good commit" if another and comparison.regressed else ""
        yield f"To record the baseline again{where}: `{comparison.record_command}`"


def _refused(cells: Sequence[Result]) -> Iterator[tuple[str, str, list[_Entry]]]:
    if entries := list(_told(cells)):
        yield f"Refused by --fail-on ({_extent(len(cells), entries)})", "bold red", entries


def _found(report: Report, refused: Sequence[Result]) -> Iterator[tuple[str, str, list[_Entry]]]:
    """What a run has to tell when it is compared with nothing. An agent's findings tell its red cells."""
    if only_agents(Table(report)):
        return
    told = set(map(key, refused))
    red = [each for each in report.results if each.verdict in FAILING and key(each) not in told]
    if entries := list(_told(red)):
        yield f"Red cells ({_extent(len(red), entries)})", "bold red", entries


def _told(cells: Iterable[Result]) -> Iterator[_Entry]:
    columns = defaultdict(list)
    for cell in cells:
        columns[f"{cell.environment}, {cell.config}"].append(cell)
    for place, own in columns.items():
        for group in _groups(own):
            yield _entry(group.sentence, group, label, place, group.example.detail)


def _groups(cells: Sequence[Result]) -> list[Finding]:
    """The findings of one column, and then each cell that is not red."""
    return [*findings(cells), *(Finding([cell]) for cell in cells if cell.verdict not in FAILING)]


def _entry(
    sentence: str | None, group: Finding, shown: Callable[[Result], str], place: str, detail: str
) -> _Entry:
    example = f"{group.example.scenario}: {shown(group.example)} ({place})"
    lines = [detail, *likewise(group, shown)]
    return _Entry(sentence, [example, *lines]) if sentence else _Entry(example, lines)


def _extent(cells: int, entries: Sequence[_Entry]) -> str:
    return str(cells) if cells == len(entries) else f"{count(len(entries), 'finding')} in {cells} cells"


def _conclusion(comparison: Comparison, in_full: bool) -> str:
    kinds = Counter(change.kind for change in comparison.changes)
    kinds["regression"] += kinds["edited"]
    nouns: dict[Kind, str] = {
        "regression": "regression",
        "red": "new red cell",
        "missing": "missing cell",
        "error": "error",
        "untested": "untested cell",
        "fwbench": "difference",
        "fix": "fix",
        "other": "other change",
    }
    parts = {kind: count(kinds[kind], noun) for kind, noun in nouns.items() if kinds[kind]}
    if (defects := len(list(_each(comparison, comparison.of("regression", "edited"), None)))) < kinds[
        "regression"
    ]:
        parts["regression"] += f" ({count(defects, 'finding')})"
    if "fwbench" in parts:
        parts["fwbench"] += " from fwbench"
    found = ", ".join(parts.values())
    text = f"{count(comparison.compared, 'cell')} compared"
    if found or comparison.compared:
        text += f": {found or 'no verdict changed'}"
    if in_full and (shifts := differences(comparison)):
        text += f"; {count(len(shifts), 'change')} in behaviour"
    left_out = kinds["scenario"] + kinds["skipped"] + kinds["new"] + kinds["dropped"]
    return f"{text} ({left_out} not compared)" if left_out else text


def _sections(
    comparison: Comparison, in_full: bool, typed: Typed | None = None
) -> Iterator[tuple[str, str, list[_Entry]]]:
    for kind, (heading, style) in _HEADINGS.items():
        if changes := comparison.of(kind):
            single = kind in {"regression", "edited", "red", "fix", "other"}
            entries = list(_each(comparison, changes, typed)) if single else _grouped(changes)
            extent = _extent(len(changes), entries) if single else len(changes)
            help = [_Entry(_HELP[kind])] if kind in _HELP else []
            yield f"{heading} ({extent})", style, [*entries, *help]
    if in_full and (shifts := differences(comparison)):
        yield f"Changes in behaviour, with the same verdict ({len(shifts)})", "bold", list(_behaviour(shifts))
    pairs = comparison.environments(comparison.changes if in_full else comparison.verdict_changes)
    if entries := [entry for old, new in pairs if (entry := _packages(old, new)).lines]:
        yield "Packages that differ", "bold", entries
    if entries := _mechanisms(comparison):
        yield "Mechanisms that differ, which may be the cause", "bold", entries


def _place(change: Change) -> str:
    names = dict.fromkeys(side.environment for side in (change.old, change.new) if side)
    return f"{' → '.join(names)}, {change.cell.config}"


def _each(comparison: Comparison, changes: list[Change], typed: Typed | None) -> Iterator[_Entry]:
    environments = {each.id: each for each in comparison.new.environments}
    custom = {each.name for each in comparison.new.scenarios if not each.builtin}
    columns: dict[str, dict[str, Change]] = defaultdict(dict)
    for change in changes:
        columns[_place(change)][change.cell.scenario] = change
    for place, own in columns.items():
        for entry, change in _changed(own, place):
            old, new = change.old, change.cell
            if change.kind in ("regression", "edited", "red"):
                if old and {old.verdict, new.verdict} <= {"pass", "flaky"}:
                    entry.lines.append(f"{harm(old, new)}")
                entry.lines.append(
                    reproduce(new, environments[new.environment], new.scenario not in custom, typed)
                )
            yield entry


def _turn(change: Change) -> str:
    return f"{label(change.old) if change.old else 'new'} → {label(change.new) if change.new else 'gone'}"


def _changed(changes: Mapping[str, Change], place: str) -> Iterator[tuple[_Entry, Change]]:
    """Of one column, by scenario. Each entry comes with its example. A fix is told by the finding that is gone."""
    olds = {name: each.old for name, each in changes.items() if each.old}

    def turn(cell: Result) -> str:
        return _turn(changes[cell.scenario])

    for group in _groups([olds[name] if each.kind == "fix" else each.cell for name, each in changes.items()]):
        change = changes[group.example.scenario]
        sentence = group.sentence and (
            f"Before: {group.sentence}" if change.kind == "fix" else group.sentence
        )
        yield _entry(sentence, group, turn, place, change.cell.detail), change


def _grouped(changes: list[Change]) -> list[_Entry]:
    """A failed install or a lost shard is one piece of news, however many cells it has."""
    groups: dict[tuple[str, str], list[str]] = {}
    for change in changes:
        sides = [side for side in (change.new, change.old) if side and side.verdict in UNMEASURED]
        sides.sort(key=lambda side: side.verdict != "error")
        reason = f"{sides[0].environment}: {sides[0].detail}" if sides else ""
        if change.kind == "fwbench":
            reason = _turn(change) + (f": {change.new.detail}" if change.new and change.is_a_loss else "")
        groups.setdefault((_place(change), reason), []).append(change.cell.scenario)
    entries = []
    for (place, reason), names in groups.items():
        entries.append(_Entry(f"{place}: {some(names)}", [reason] if reason else []))
    return entries


def _behaviour(shifts: Sequence[Difference]) -> Iterator[_Entry]:
    for shift in shifts:
        first, others = shift.cells[0].cell, [each.cell for each in shift.cells[1:]]
        names = [
            each.scenario + ("" if each.config == first.config else f" ({each.config})") for each in others
        ]
        case = ", in its control" if shift.variant == "control" else ""
        also = [f"likewise: {some(names)}"] if names else []
        yield _Entry(
            f"{first.scenario}{case}: {label(first)} ({_place(shift.cells[0])})", [*shift.lines, *also]
        )
    examples = [side for shift in shifts for side in (shift.cells[0].old, shift.cells[0].new) if side]
    if any(tally(each).total() == 1 for each in examples):
        yield _Entry(
            "Where a cell was measured once, a race can look like a change. `--repeat` tells them apart."
        )


def _mechanisms(comparison: Comparison) -> list[_Entry]:
    """An adapter follows each release's own advice, so a change may not touch code that stays as it is."""
    entries = {}
    for change in comparison.verdict_changes:
        [pair] = comparison.environments([change])
        old, new = (each.configs.get(change.cell.config) for each in pair)
        if old and new and old.mechanism != new.mechanism:
            entries[_place(change)] = [f"before: {old.mechanism}", f"after: {new.mechanism}"]
    return [_Entry(place, lines) for place, lines in entries.items()]


def _packages(old: Environment, new: Environment) -> _Entry:
    entry = _Entry(old.id if old.id == new.id else f"{old.id} → {new.id}")
    if old.packages and new.packages:
        before, after = ({"Python": each.python, **each.packages} for each in (old, new))
        for name in sorted(before.keys() | after.keys()):
            if before.get(name) != after.get(name):
                entry.lines.append(f"{name} {before.get(name, '(absent)')} → {after.get(name, '(absent)')}")
    return entry
