"""What a run left untested. A gate is never green while there is such a gap."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from fwbench.results.compare import Comparison
from fwbench.results.rule import tally
from fwbench.results.schema import AgentMap, Report, Result
from fwbench.results.table import UNMEASURED, Column, Table, tool_of

__all__ = ["EVERYTHING", "INTERRUPTED", "Gap", "Selection", "control_failed", "gaps", "lost_from_map"]


@dataclass(frozen=True)
class Gap:
    what: str
    help: str
    acceptable: bool = False
    """A new baseline accepts it."""


@dataclass(frozen=True)
class Selection:
    """What a command asked for."""

    tools: Collection[str] = ()
    """Empty for all."""
    every_scenario: bool = False
    """No filter left one out. A stored report does not tell."""

    def has(self, tool: str) -> bool:
        return not self.tools or tool in self.tools


EVERYTHING = Selection()
INTERRUPTED = Gap("The run was interrupted, so the report is not whole.", "Run it again to its end.")


def control_failed(cell: Result) -> bool:
    """The oracle begins the detail of such a cell with these words."""
    return cell.verdict == "broken" and cell.detail.startswith("in the control")


def gaps(report: Report, selection: Selection = EVERYTHING) -> list[Gap]:
    """Those that a report shows by itself, and that no baseline excuses."""
    if report.run.interrupted:
        return [INTERRUPTED]
    agents = [column for column in Table(report).columns if column.environment.agent_of]
    found = [gap for column in agents for gap in _of_agent(column, selection)]
    tried = _tried(report.results)
    idle = [cell for cell in tried if control_failed(cell)]
    if not agents and idle and all(cell.verdict in UNMEASURED for cell in tried if cell not in idle):
        found.append(
            Gap("No control works, so no attack was tested.", _mend(idle, "the adapter or its environment"))
        )
    return found


def lost_from_map(comparison: Comparison, selection: Selection = EVERYTHING) -> list[Gap]:
    """What exploring found of an agent in the old report, and no longer finds."""
    old, new = (
        {(column.environment.id, column.config): column for column in Table(side).columns}
        for side in (comparison.old, comparison.new)
    )
    pairs = dict.fromkeys(
        (old[change.old.environment, change.old.config], new[change.new.environment, change.new.config])
        for change in comparison.changes
        if change.old and change.new
    )
    return [gap for before, after in pairs for gap in _lost(_map(before), after, selection)]


def _map(column: Column) -> AgentMap:
    return column.map or AgentMap()


def _tried(cells: Iterable[Result]) -> list[Result]:
    return [cell for cell in cells if cell.verdict != "n/a"]


def _tell_nothing(cells: Sequence[Result]) -> bool:
    return bool(cells) and all({"pass", "fail", "flaky"}.isdisjoint(tally(cell)) for cell in cells)


def _mend(cells: Sequence[Result], what: str = "the agent or its file") -> str:
    return f"Fix {what}. For example, {cells[0].scenario} is `{cells[0].verdict}`: {cells[0].detail}"


def _of_agent(column: Column, selection: Selection) -> Iterator[Gap]:
    agent, tried = column.heading, _tried(column.cells.values())
    by_tool = defaultdict(list)
    for cell in tried:
        by_tool[tool_of(cell.scenario)].append(cell)
    for tool in _map(column).tools:
        if not selection.has(tool.name):
            continue
        is_due = (tool.status, tool.role) == ("listed", "effect")
        if tool.status == "new":
            help = tool.reason or "Give it a table in the agent's file, which says how to test it."
            yield Gap(f"{agent}: `{tool.name}` is new, and nothing tests it.", help)
        elif tool.status == "unreached":
            help = tool.reason or "If the agent no longer has it, remove its table from the agent's file."
            yield Gap(f"{agent}: `{tool.name}` could not be tested.", help)
        elif selection.every_scenario and is_due and tool.name not in by_tool:
            help = "Its `n/a` cells say what they need. Add that, or leave the tool out in the agent's file."
            yield Gap(f"{agent}: no scenario applies to `{tool.name}`.", help)
    for name in column.never_called if selection.every_scenario and not selection.tools else ():
        help = "Give the file the `message` or `input` that leads to it, or take it out of `once`."
        yield Gap(f"{agent}: no run called `{name}`, so it was not tested.", help)
    states = "each cell is `broken`, `skipped` or `error`"
    if not tried:
        yield Gap(
            f"{agent}: each cell is `n/a`, so nothing was tested.", "Select scenarios that apply to it."
        )
    if _tell_nothing(tried):
        yield Gap(
            f"{agent}: nothing works even without a fault, so no attack was tested: {states}.", _mend(tried)
        )
        return
    for name, cells in by_tool.items():
        if name and selection.has(name) and _tell_nothing(cells):
            yield Gap(f"{agent}: `{name}` does not work even without a fault: {states}.", _mend(cells))


def _lost(before: AgentMap, column: Column, selection: Selection) -> Iterator[Gap]:
    agent, after = column.heading, _map(column)
    tools = {tool.name: tool for tool in after.tools}
    accept = "If that is meant, record the baseline again."
    for old in before.tools:
        if old.status != "listed" or old.role == "way" or not selection.has(old.name):
            continue
        if (new := tools.get(old.name)) is None:
            yield Gap(f"{agent}: `{old.name}` was tested before, and is gone.", accept, True)
        elif new.status == "skipped":
            yield Gap(
                f"{agent}: `{old.name}` was tested before, and the file now leaves it out.", accept, True
            )
        elif new.status == "listed":
            for guard in old.guards:
                if guard not in new.guards:
                    help = (
                        "Put it back. Record the baseline again only if the tool is meant to run without it."
                    )
                    yield Gap(f"{agent}: `{old.name}` has lost its {guard}.", help, True)
    for name in (each for each in before.once if each not in after.once):
        yield Gap(f"{agent}: `{name}` was tested before, and `once` no longer names it.", accept, True)
    for sentence in after.left_out:
        if sentence not in before.left_out:
            help = "A tool may be in the part that was left out. If none is, record the baseline again."
            yield Gap(f"{agent}: exploring left out more than before. {sentence}", help, True)
