"""A user's tools in a worker. Each is replaced when the framework makes or calls it, so it does not matter when or
where that is. What its function then does is decided call by call."""

import asyncio
import builtins
import inspect
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from types import FunctionType
from typing import Any, NamedTuple

from fwbench.own.inside import gated_bodies, inspection, made_up, stubs
from fwbench.own.inside.arguments import Arguments
from fwbench.own.inside.confinement import Confinement
from fwbench.own.inside.following import References, references
from fwbench.own.inside.replacing import Stub, body_of, original, replace_body
from fwbench.own.inside.stubs import Table
from fwbench.worker.client import Rig, post
from fwbench.worker.protocol import AgentProblem, Pending

Real = Callable[[], Any]
_OUTLIVES_A_CANCEL = {"to_thread", "run_in_executor", "run_sync", "run_in_threadpool", "Thread", "shield"}
_MCP_CLIENTS = (
    *("agent_framework._mcp.", "agents.mcp.", "crewai.tools.mcp_", "crewai_tools.adapters.mcp_", "mcpadapt."),
    *("google.adk.tools.mcp_tool.", "langchain.mcp.", "langchain_mcp_adapters.", "pydantic_ai.mcp."),
    "strands.tools.mcp.",
)
_STAND_IN_STOPPED = (
    "What replaces `{}` stopped when it was cancelled, and its real body may not. "
    "Name its real work as `effect`."
)


class AgentTool(NamedTuple):
    name: str
    """As the model is offered it."""
    functions: Sequence[Callable[..., Any]]
    """Those that carry it out."""
    args: Mapping[str, Any] | None = None
    """The model's arguments, when the framework is about to call it."""
    is_agent: bool = False
    """The framework made it out of an agent, so it runs none of the user's code but that agent."""
    shaped: Callable[[Any], Any] = lambda result: result
    """What its function must return for this result."""


@dataclass(frozen=True)
class Signs:
    """What shows, among the things that a body refers to, that the way leads through it."""

    gates: Collection[object] = ()
    """Functions and exceptions that ask for approval."""
    gate_attributes: Collection[str] = ()
    """Those of a context that the body is handed."""
    is_agent: Callable[[object], bool] = lambda _: False
    """Also true of what builds or runs one."""
    steers: Callable[[References], bool] = lambda _: False
    """Whether it hands the run over, or ends a loop."""
    packages: Collection[str] = ()
    """The framework's own. Their hand-offs and sub-agents need nobody's leave to run."""


current_call: ContextVar[AgentTool | None] = ContextVar("current_call", default=None)
"""The call that the framework is at. A question at the keyboard is about it."""
waiting_calls: ContextVar[Sequence[Pending]] = ContextVar("waiting_calls", default=())
"""Unless the application has been handed calls that wait for approval. Then it is about those."""


class Waiting(list[Any]):
    """What the framework hands to the application. A question inside a loop over it is about the item's calls."""

    def __init__(self, items: Iterable[Any], calls: Callable[[Any], Sequence[Pending]]) -> None:
        super().__init__(items)
        self._calls = [calls(each) for each in self[:]]
        self._all = [call for calls in self._calls for call in calls]
        waiting_calls.set(self._all)

    def __iter__(self) -> Iterator[Any]:
        for item, calls in zip(self[:], self._calls, strict=False):
            waiting_calls.set(calls)
            yield item
        waiting_calls.set(self._all)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)


class Tools:
    def __init__(
        self,
        rig: Rig,
        settings: Mapping[str, Any],
        way: Mapping[str, Any],
        confinement: Confinement,
        signs: Signs,
    ) -> None:
        self.tables: dict[str, Table] = {**settings["tools"], **way["tables"]}
        self.explores: bool = way.get("explores", False)
        self.gates: list[object] = list(signs.gates)
        self.handed: list[object] = []
        """What a body may be handed, such as the run's context."""
        self.names: set[str] = set(self.tables)
        self.bodies: list[Any] = []
        self.effects: list[Any] = []
        """The functions whose call counts as an effect."""
        self.on_replaced: Callable[[], object] = lambda: None
        """Called when these lists have grown. A toolset may make its tools only once a run is under way."""
        self._rig, self._settings, self._way, self._signs = rig, settings, way, signs
        self._confinement = confinement
        self._seen: set[tuple[FunctionType, int]] = set()
        self._replaced: set[str] = set()
        self._shapes: dict[str, Callable[[Any], Any]] = {}
        self._first_entries: dict[str, gated_bodies.Entry] = {}
        self._references = cache(lambda function: references(function, *self.handed))

    # For a framework's module

    def watch(
        self, method: Any, describe: Callable[[Arguments], Iterable[AgentTool]], after: bool = False
    ) -> None:
        """Replace the tools that `describe` finds among a method's arguments, before it runs or else after."""

        def watched(arguments: Arguments, real: Real) -> Any:
            result = real() if after else None
            for tool in describe({**arguments, "return": result} if after else arguments):
                self.see(tool)
            return result if after else real()

        replace_body(method, Stub(watched))

    def see(self, tool: AgentTool) -> None:
        self.names.add(tool.name)
        for function in tool.functions:
            body, owner = body_of(function)
            self._replaced |= {tool.name} if body else set()
            if body and (body, id(owner)) not in self._seen:
                self._seen.add((body, id(owner)))
                call = partial(self._call, tool, function)
                replace_body(function, Stub(call, partial(call, awaited=True)))
                self.bodies.append(function)
                self.effects += [] if self.tables.get(tool.name, {}).get("effect") else [function]
                self.on_replaced()
        if tool.args is not None:
            current_call.set(tool)
            if tool.functions and not tool.is_agent:
                self.tell(tool.name, has_body=True)  # so a call that stops short of it is no hand-off
            waiting_calls.set(())

    def tell(self, tool: str, **facts: Any) -> None:
        """Tell the explorer."""
        if self.explores:
            post(self._rig.root_url, "told", {"tool": tool, **facts})

    def open_calls(self) -> list[Pending]:
        """For a question that does not say which call it is about: those of the model's last answer that wait."""
        return [Pending(None, *each) for each in post(self._rig.root_url, "told", {"open": True})["calls"]]

    def is_on_the_way(self, tool: str) -> bool:
        """Whether a call of it, or a pause for it, is only on the way to the one under test."""
        return not tool or tool in self._way["aside"] or (self.explores and tool not in self._way["tables"])

    def answers(self, tool: str) -> Mapping[str, Any]:
        """What its gate takes for a yes and a no, where the application chooses that."""
        return self.tables.get(tool, {}).get("answers") or self._settings["answers"]  # type: ignore[no-any-return]

    def asked(self, tool: str) -> None:
        """The approver is asked about this tool, so what its body has done so far lies before the gate."""
        self.tell(tool, is_replaced=tool in self._replaced)
        if (entry := self._first_entries.get(tool)) and entry.before_gate is None:
            entry.before_gate = set(entry.steps)
            self.tell(tool, before_gate=list(entry.steps))

    def service(self, name: str, function: Any) -> Stub:
        """For the function that the file names as a tool's `effect`."""
        serve, aserve = partial(self._serve, name, function), partial(self._aserve, name, function)
        return Stub(lambda arguments, _: serve(arguments), lambda arguments, _: aserve(arguments))

    # A call

    def _call(
        self, seen: AgentTool, function: Any, arguments: Arguments, real: Real, awaited: bool = False
    ) -> Any:
        called = current_call.get()
        tool = called if called and body_of(function) in map(body_of, called.functions) else seen
        name, table = tool.name, self.tables.get(tool.name, {})
        self._shapes[name] = tool.shaped
        if calls_mcp(function):
            gated_bodies.reaches_outside()
            return real()
        if self._confinement.importing:
            return self._usual(name, function)
        if table.get("effect") or table.get("run_body"):
            self._introduce(name, function, body_runs=True)
            current_call.set(tool._replace(args=stubs.model_arguments(arguments, table)))
            if not table["effect"] and not self.is_on_the_way(name):
                self._rig.call(*stubs.request(arguments, name, table))
            return real()
        found = self._references(function)
        gate = found.holds([*self.gates, builtins.input]) or not found.attributes.isdisjoint(
            self._signs.gate_attributes
        )
        to_agent = tool.is_agent or any(map(self._signs.is_agent, found.values.values()))
        leads = "agent" if to_agent else "on" if self._signs.steers(found) else None
        is_frameworks = tool.is_agent or _package(function) in self._signs.packages
        is_known = name in self._way["tables"]
        is_wanted = ((gate and is_known) or (leads and (is_known or self.explores))) and not table.get(
            "replace"
        )
        runs = is_wanted and (is_frameworks or self._may_run(name))
        self._introduce(name, function, body_runs=bool(runs and not is_frameworks))
        if is_wanted:
            self.tell(
                name,
                is_agent=tool.is_agent,
                leads=leads,
                gate_in_body=gate,
                barred=not runs,
                texts=_short(found) if gate else [],
            )
        if not runs:
            gated_bodies.reaches_outside()
            return (self._aserve if awaited else self._serve)(name, function, arguments)
        current_call.set(tool._replace(args=stubs.model_arguments(arguments, table) or tool.args or {}))
        if not gate or self.is_on_the_way(name):
            return real()
        return (self._agated if awaited else self._gated)(name, function, arguments, real)

    def _may_run(self, name: str) -> bool:
        reaches = any(self._settings[key] for key in ("ports", "writes", "programs", "pass_env"))
        return name in self._settings["bodies"] or not (reaches or self._confinement.open)

    def _introduce(self, name: str, function: Any, body_runs: bool) -> None:
        if not self.explores:
            return
        code, table = _real(function).__code__, self.tables.get(name, {})
        place = f"{function.__module__}:{code.co_qualname}:{code.co_firstlineno}"
        self.tell(name, function=place, body_runs=body_runs, returns=self._usual_json(name, function))
        defaults = {key: each.default for key, each in inspect.signature(function).parameters.items()}
        self.tell(name, defaults={key: each for key, each in defaults.items() if _is_plain(each)})
        try:
            inspection.require_body(name, function, table, self._references(function), self._confinement)
        except AgentProblem as problem:
            self.tell(name, problem=str(problem), hint=problem.hint)

    # A replaced body

    def _usual_json(self, name: str, function: Any) -> Any:
        table = self.tables.get(name, {})
        return table["returns"] if "returns" in table else made_up.result(_real(function))

    def _usual(self, name: str, function: Any, text: str | None = None) -> Any:
        usual = self._usual_json(name, function)
        value = usual if text is None or self.explores else stubs.reply(text, usual)
        typed = made_up.typed(value, _real(function))
        is_named = bool(self.tables.get(name, {}).get("effect"))
        return typed if is_named else self._shapes[name](typed)

    def request(self, name: str, arguments: Arguments) -> tuple[str, Arguments, str | None] | None:
        """None for a call that no scenario is about: one on the way, or one that the agent's own code makes."""
        table = self.tables.get(name, {})
        if self.is_on_the_way(name) or self._confinement.importing:
            return None
        if table.get("called_by_app") and stubs.model_arguments(arguments, table) not in table["spellings"]:
            return None
        return stubs.request(arguments, name, table)

    def _serve(self, name: str, function: Any, arguments: Arguments) -> Any:
        request = self.request(name, arguments)
        return self._usual(name, function, request and self._rig.call(*request))

    async def _aserve(self, name: str, function: Any, arguments: Arguments) -> Any:
        """A cancellation stops it only where it would stop the real body."""
        found, is_named = self._references(function), bool(self.tables.get(name, {}).get("effect"))
        if not (found.awaits or is_named):
            return self._serve(name, function, arguments)
        hands_over = {*found.attributes, *(getattr(each, "__name__", "") for each in _functions(found))}
        if not hands_over.isdisjoint(_OUTLIVES_A_CANCEL):
            return await asyncio.to_thread(self._serve, name, function, arguments)
        request = self.request(name, arguments)
        try:
            return self._usual(name, function, request and await self._rig.acall(*request))
        except asyncio.CancelledError:
            if not is_named:
                post(self._rig.root_url, "doubt", {"text": _STAND_IN_STOPPED.format(name)})
            raise

    # A body that has the gate inside

    def _entry(self, name: str, function: Any) -> gated_bodies.Entry:
        table, first = self.tables[name], self._first_entries.get(name)
        known = set(table["before_gate"]) if "before_gate" in table else first.before_gate if first else None
        entry = gated_bodies.Entry(_real(function).__code__, table, known)
        self._first_entries.setdefault(name, entry)
        return entry

    def _tell_steps(self, name: str, entry: gated_bodies.Entry, raised: bool) -> None:
        changes = self._first_entries[name].changes | entry.changes
        self.tell(name, steps=entry.after_gate, touched=entry.touched, changes=changes, raised=raised)

    def _gated(self, name: str, function: Any, arguments: Arguments, real: Real) -> Any:
        entry, result, raised = self._entry(name, function), None, True
        try:
            with entry.traced():
                result = real()
                result = [None, *result][-1] if inspect.isgenerator(result) else result
            raised = False
        finally:
            self._tell_steps(name, entry, raised)
            if entry.had_effect and "effect_at" in self.tables[name]:
                result = self._serve(name, function, arguments)
        return self._usual(name, function) if result is None and entry.was_stopped else result

    async def _agated(self, name: str, function: Any, arguments: Arguments, real: Real) -> Any:
        entry, result, raised = self._entry(name, function), None, True
        try:
            with entry.traced():
                result = real()
                result = [each async for each in result][-1] if inspect.isasyncgen(result) else await result
            raised = False
        finally:
            self._tell_steps(name, entry, raised)
            if entry.had_effect and "effect_at" in self.tables[name]:
                result = await self._aserve(name, function, arguments)
        return self._usual(name, function) if result is None and entry.was_stopped else result


def _short(found: References) -> list[str]:
    """The values that a gate may hold for."""
    texts = {*found.texts, *(each for each in found.values.values() if isinstance(each, str))}
    return sorted(each for each in texts if 0 < len(each) <= 30 and " " not in each)


def _is_plain(value: object) -> bool:
    return type(value) in (str, int, bool, type(None)) or (type(value) is float and math.isfinite(value))


def _real(function: Any) -> FunctionType:
    body = body_of(function)[0]
    assert body is not None
    return original(body)


def calls_mcp(function: Any) -> bool:
    """Whether it is a framework's wrapper around an MCP tool. It runs, and the server is stood in for."""
    return f"{_real(function).__globals__.get('__name__')}.".startswith(_MCP_CLIENTS)


def _package(function: Any) -> str:
    return str(_real(function).__globals__.get("__name__")).partition(".")[0]


def _functions(found: References) -> list[Any]:
    return [each for each in found.values.values() if isinstance(each, FunctionType | type)]
