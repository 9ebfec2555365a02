"""An agent's cells that did not pass, as one finding for each cause."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import Template

from fwbench.render.agent.causes import cause_of, causes, covers
from fwbench.render.fixes import Patch, help_for
from fwbench.render.wording import count
from fwbench.results.findings import further_rule
from fwbench.results.gaps import control_failed
from fwbench.results.schema import AgentMap, Result, Verdict
from fwbench.results.table import FAILING, UNMEASURED, Column, Table, kind_of, tool_of
from fwbench.text import named, printable

__all__ = ["Finding", "findings"]

_WORST_FIRST: Sequence[Verdict] = ("fail", "flaky", "broken", "error", "skipped")
_PLAINEST = ("denied_call", "crash_resume", "crash_after_approval")
"""Of several cells with one cause, these make the example that is easiest to follow."""

_OWN_LOOP = "If a fix changes how you start or resume a run, name those functions under `[functions]`."

_OF_THE_GATE = ("no-gate", "ignored-answer")
_OF_STEPS = ("redone-step", "redone-after-fault")
"""These causes lie in the app's own steps, whichever tool a cell was played with."""


@dataclass(frozen=True)
class Finding:
    cause: str
    title: str
    tools: Sequence[str]
    cells: Sequence[Result]
    """The example comes first. A cause that only the map shows has none."""
    happened: str
    why: str
    change: str
    patches: Sequence[Patch]
    """The gallery's fixes for the same faults."""
    code: str
    """A sketch, where there is no such fix."""
    retest: str
    command: str

    @property
    def verdict(self) -> Verdict:
        return self.cells[0].verdict if self.cells else "fail"

    @property
    def tested(self) -> bool:
        """False where the cells say nothing about the agent, for better or worse."""
        return self.verdict in FAILING

    @property
    def parts(self) -> dict[str, str]:
        return {"What happened": self.happened, "Why": self.why, "What to change": self.change}


def findings(table: Table, column: Column) -> list[Finding]:
    """The worst first."""
    agent = _Agent(table, column)
    found = [agent.finding(id, cells) for id, cells in agent.groups()]
    if agent.map.forgets and any(each.needs_approval for each in agent.map.tools):
        found.append(agent.finding("memory-store", []))
    order = list(causes(None))
    return sorted(found, key=lambda each: (_WORST_FIRST.index(each.verdict), order.index(each.cause)))


class _Agent:
    """What the map and all the cells of a column show together."""

    def __init__(self, table: Table, column: Column) -> None:
        self.table, self.column, self.map = table, column, column.map or AgentMap()
        self.cells = table.in_order(column.cells.values())
        self.causes = causes(column.environment.agent_of)
        self.asked = {
            _named_in(cell, tool) for cell in self.cells for case in cell.cases for tool in case.asked or ()
        }
        self.asked |= {each.name for each in self.map.tools if "approval" in each.guards}
        self.keyed = {
            tool_of(cell.scenario)
            for cell in self.cells
            if any(case.attempts and case.key != "missing" for case in cell.cases)
        }

    def groups(self) -> Iterator[tuple[str, list[Result]]]:
        red = [(cell, self._cause(cell)) for cell in self.cells if cell.verdict in FAILING]
        wide = [(tool_of(cell.scenario), id) for cell, id in red if self.causes[id].explains]
        groups: dict[tuple[str, object], list[Result]] = defaultdict(list)
        for cell, own in red:
            explaining = (
                id
                for tool, id in wide
                if tool == tool_of(cell.scenario) and covers(self.causes[id].explains, cell.finding or "")
            )
            id = own if self.causes[own].facts else next(explaining, own)
            groups[id, (cell.finding or kind_of(cell.scenario)) if id == "unknown" else None].append(cell)
        for cell in self.cells:
            if cell.verdict in UNMEASURED:
                tool = tool_of(cell.scenario)
                groups[cell.verdict, cell.detail.replace(tool, "") if tool else cell.detail].append(cell)
        return ((id, sorted(cells, key=_as_example)) for (id, _), cells in groups.items())

    def _cause(self, cell: Result) -> str:
        facts = {
            "never-asked": bool(self._ungated(cell)),
            "no-key": tool_of(cell.scenario) not in self.keyed,
            "streamed": any(case.streamed for case in cell.cases),
        }
        scenario = kind_of(cell.scenario) if self.table.is_builtin(cell.scenario) else None
        return cause_of(cell.finding or "", scenario, [name for name, holds in facts.items() if holds])

    def _ungated(self, cell: Result) -> list[str]:
        """The tools that ran in it, should be gated, and are never asked about. One may be another than the cell's."""
        mapped = {each.name: each.needs_approval for each in self.map.tools}
        effects = (effect for case in cell.cases if case.asked is not None for effect in case.effects)
        ran = (_named_in(cell, effect.tool) for effect in effects)
        return [
            tool
            for tool in ran
            if mapped.get(tool, tool == tool_of(cell.scenario)) and tool not in self.asked
        ]

    def finding(self, id: str, cells: Sequence[Result]) -> Finding:
        cause = self.causes[id]
        if id == "no-gate":
            tools = [tool for cell in cells for tool in self._ungated(cell)]
        elif id in _OF_STEPS:
            tools = []
        else:
            tools = [tool for cell in cells if (tool := tool_of(cell.scenario))]
        tools = list(dict.fromkeys(tools))
        code = Template(cause.code.strip()).safe_substitute(tool=printable(tools[0]) if tools else "my_tool")
        # The shop has a gate that works, so none of its fixes answers one that is missing or ignores a no.
        helps = [] if id in _OF_THE_GATE else [help_for(self.table, self.column, cell) for cell in cells]
        patches = list(dict.fromkeys(each.patch for each in helps if each and each.patch))
        return Finding(
            cause=id,
            title=cause.title,
            tools=tools,
            cells=cells,
            happened=self._story(cells[0]) if cells else _sentence(self.map.forgets or ""),
            why=" ".join([cause.why, *self._evidence(id, tools, cells)]),
            change=cause.change,
            patches=patches,
            code="" if patches else code,
            retest=" ".join(
                filter(None, [cause.retest, _OWN_LOOP * bool(patches), self._doubt(tools, cells)])
            ),
            command=self.table.reproduce(self.column, cells[0]) if cells else "",
        )

    def _story(self, cell: Result) -> str:
        return f"In `{cell.scenario}`: {_sentence(cell.detail)}"

    def _evidence(self, id: str, tools: Sequence[str], cells: Sequence[Result]) -> Iterator[str]:
        """What is particular to this agent."""
        if id == "steered":
            if reads := [each.name for each in self.map.tools if each.role == "read"]:
                yield f"Such text can come from {named(reads)}."
            if ungated := [each for each in tools if each not in self.asked]:
                yield f"No person is asked before {named(ungated)}."
            if gated := [each for each in tools if each in self.asked]:
                yield f"The approver of {named(gated)} is shown the injected call like any other."
        if id in ("no-key", "unstable-key") and self.map.forgets:
            yield _sentence(self.map.forgets)
        if id == "unknown":
            yield from (
                f"It must hold: {row.property}" for row in self.table.rows if row.name == cells[0].scenario
            )
        if idle := sum(map(control_failed, cells)):
            yield f"It happens without an attack too, so that of {count(idle, 'cell')} was not tested."
        if hidden := sum(bool(further_rule(cell)) for cell in cells):
            yield f"It may hide another fault in {count(hidden, 'cell')}."

    def _doubt(self, tools: Sequence[str], cells: Sequence[Result]) -> str:
        guessed = [
            each.name
            for each in self.map.tools
            if each.name in tools and each.guessed and each.role == "effect" and not each.needs_approval
        ]
        if not guessed or cells[0].verdict not in ("fail", "flaky"):
            return ""
        return f'The role of {named(guessed)} is a guess: for a tool that changes nothing, write `role = "pure"`.'


def _named_in(cell: Result, tool: str) -> str:
    """Where agents have tools of one name, the file has `agent.tool` for what a ledger calls `tool`."""
    own = tool_of(cell.scenario)
    return own if own.endswith(f".{tool}") else tool


def _as_example(cell: Result) -> tuple[int, bool, bool]:
    return _WORST_FIRST.index(cell.verdict), bool(further_rule(cell)), kind_of(cell.scenario) not in _PLAINEST


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."
