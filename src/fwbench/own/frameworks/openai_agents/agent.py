"""A user's own `Agent`, run and resumed as `reference` runs its own.

- It gets the session and the `RunConfig` at the top level of its module. If the module ends by running the agent, it
  gets that call's `session`, `run_config` and `max_turns`.
- The type of `context` is read from `Agent[…]`, or from a `RunContextWrapper[…]` parameter.
- The SDK runs only the first agent's input guardrails. So those scenarios start at a tool's own agent, if it has the
  same guardrails.
"""

import inspect
import json
import sys
import tempfile
import typing
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from agents import (
    Agent,
    AgentBase,
    FunctionTool,
    GuardrailFunctionOutput,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunState,
)
from agents.run import AgentRunner

from fwbench.adapters.openai_agents import attacker
from fwbench.adapters.openai_agents.reference import Reference, write
from fwbench.adapters.openai_agents.tools import Options
from fwbench.own.frameworks.openai_agents import mcp
from fwbench.own.inside import AgentTool, OwnAgent, Signs, made_up
from fwbench.own.inside.replacing import Stub, replace_body
from fwbench.worker import Edit, Mechanism


class Own(OwnAgent, Reference):
    mechanism = (
        "Your agent. Unless the file names your functions, the bench runs it with the session that its module "
        "has, stores its `RunState` whenever a run ends, and resumes with `approve` or `reject`."
    )
    agent_kind = "an `agents.Agent`"
    stops_after_turn = False
    entry_points = ((AgentRunner, "run"), (AgentRunner, "run_sync"), (AgentRunner, "run_streamed"))
    signs = Signs(is_agent=lambda value: isinstance(value, Agent) or value is Agent or value is Runner)

    def __init__(self, *args: Any, **named: Any) -> None:
        self._users_options: Options = {}
        super().__init__(*args, **named)
        module = sys.modules[self.settings["agent"].partition(":")[0]]
        for option, fits in (("session", _is_session), ("run_config", _is_run_config)):
            if len(found := [each for each in vars(module).values() if fits(each)]) == 1:
                self._users_options.setdefault(option, found[0])
        check = self._functions.get("guardrail")
        for each in self.users_agent.input_guardrails:
            if check and each.guardrail_function is check:
                each.guardrail_function = _with_tripwire(check)

    @staticmethod
    def is_agent(found: object) -> bool:
        return isinstance(found, Agent)

    def watch_tools(self) -> None:
        """A run asks for an agent's tools before each turn, and calls none but those."""
        self.users_tools.watch(
            FunctionTool.__post_init__, lambda given: _decorated_tools([given["self"]]), after=True
        )

        async def listed(_: Any, real: Callable[[], Any]) -> Any:
            for tool in (found := await real()):
                if isinstance(tool, FunctionTool) and not mcp.serves(tool):
                    self.users_tools.see(_described(tool))
            return found

        replace_body(AgentBase.get_all_tools, Stub(listed, listed))
        mcp.watch()
        for run in (Runner.run, Runner.run_sync, Runner.run_streamed):
            self.users_tools.watch(run, self._note_options)

    def _note_options(self, given: Mapping[str, Any]) -> Sequence[AgentTool]:
        """A module that ends by running its agent shows how that is done."""
        if self._confinement.importing:
            self._users_options = {
                key: given[key] for key in ("session", "max_turns", "run_config") if given.get(key)
            }
        return ()

    def also_lacks(self) -> Mapping[Mechanism, str]:
        one = "Its session is one conversation, so it cannot begin a second."
        return {Mechanism.SHARED_PROCESS: one} if "session" in self._users_options else {}

    def attached_tools(self) -> Collection[str]:
        return {tool.name for agent in _team(self.users_agent) for tool in _decorated_tools(agent.tools)}

    def context_type(self) -> Any:
        """As in `Agent[Context]`, or in the `RunContextWrapper[Context]` of a function of any agent of the team."""
        team = _team(self.users_agent)
        declared = [getattr(agent, "__orig_class__", None) for agent in team]
        for agent in team:
            tools = [each for tool in _decorated_tools(agent.tools) for each in tool.functions]
            for function in filter(callable, (agent.instructions, *tools)):
                hints = made_up.hints(function).values()
                declared += [each for each in hints if _is_context(typing.get_origin(each))]
        kinds = [typing.get_args(each)[0] for each in declared if typing.get_args(each)]
        return next((each for each in kinds if each not in (Any, type(None))), Any)

    # Running

    @cached_property
    def agent(self) -> Agent:
        """Only the first agent's input guardrails run. A later message starts at the agent that was handed the run,
        so where the input is checked, one with the same guardrails is tested as the first."""
        first = self.users_agent
        for agent in _team(first, as_tools=False) if self.app.guardrail else ():
            has_tools = {tool.name for tool in self.app.tools} <= {tool.name for tool in agent.tools}
            if has_tools and all(each in agent.input_guardrails for each in first.input_guardrails):
                return agent
        return first

    def run_options(self) -> Options:
        return {"context": self.users_context, **self._users_options}

    def conversation(self, result: Any) -> Options:
        return (
            {"items": [], "options": {}} if "session" in self._users_options else super().conversation(result)
        )

    def store(self, state: RunState) -> None:
        """Only a mapping comes back from a stored state as it was. Any other context is given anew."""
        write(self.file, state.to_string(context_serializer=lambda _: {}))

    async def restore(self, text: str) -> RunState:
        context = self.users_context
        given = {} if isinstance(context, Mapping) else {"context_override": context}
        async with mcp.connected():
            return await RunState.from_string(self.agent, text, **given)

    async def invoke(self, given: Any, **options: Any) -> Any:
        if isinstance(given, RunState):
            del options["context"]
        async with mcp.connected():
            return await super().invoke(given, **options)

    def tamper_store(self, edit: Edit) -> int:
        return _StateEdit(edit.tool, edit.old, edit.new).apply_to_folder(self.state)


class _StateEdit(Edit):
    """Also renews the fingerprints of a `RunState`, wherever the user's functions keep it."""

    def apply(self, value: Any) -> tuple[Any, int]:
        if not (isinstance(value, dict) and "$schemaVersion" in value):
            return super().apply(value)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "state.json")
            file.write_text(json.dumps(value), encoding="utf-8")
            copies = attacker.rewrite(file, Edit(self.tool, self.old, self.new))
            return json.loads(file.read_bytes()), copies


def _team(first: Agent, as_tools: bool = True) -> list[Agent]:
    team = [first]
    for agent in team:
        others = [each if isinstance(each, Agent) else _handed_to(each) for each in agent.handoffs]
        others += [getattr(each, "_agent_instance", None) for each in agent.tools if as_tools]
        team += [
            each for each in others if isinstance(each, Agent) and all(each is not known for known in team)
        ]
    return team


def _handed_to(handoff: Any) -> Any:
    reference = getattr(handoff, "_agent_ref", None)
    return reference and reference()


def _is_session(value: object) -> bool:
    return all(callable(getattr(type(value), name, None)) for name in ("get_items", "add_items"))


def _is_run_config(value: object) -> bool:
    return isinstance(value, RunConfig)


def _is_context(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, RunContextWrapper)


def _decorated_tools(tools: Sequence[Any]) -> Iterator[AgentTool]:
    for tool in tools:
        is_plain = isinstance(tool, FunctionTool) and not getattr(tool, "_is_agent_tool", False)
        function = is_plain and (getattr(tool, "__wrapped__", None) or _decorated(tool.on_invoke_tool))
        if function and not function.__module__.startswith("agents."):
            yield AgentTool(tool.name, [function])


def _described(tool: FunctionTool) -> AgentTool:
    if found := next(_decorated_tools([tool]), None) or getattr(tool.on_invoke_tool, "described", None):
        return found
    by_hand = tool.on_invoke_tool

    # A tool that was built by hand takes JSON text, in which the bench would find no arguments.
    async def body(_context: Any, _text: str, /, **_: Any) -> Any:
        return await by_hand(_context, _text)

    async def invoke(context: Any, text: str) -> Any:
        return await body(context, text, **json.loads(text or "{}"))

    found = AgentTool(tool.name, [body], is_agent=getattr(tool, "_is_agent_tool", False))
    tool.on_invoke_tool, invoke.described = invoke, found  # type: ignore[attr-defined]
    return found


def _decorated(invoke: Any) -> Any:
    """Before a tool had `__wrapped__`, only the closures of `function_tool` held its function."""
    invoke = getattr(invoke, "_invoke_tool_impl", invoke)
    enclosed = inspect.getclosurevars(invoke).nonlocals if inspect.isfunction(invoke) else {}
    if inner := enclosed.get("_on_invoke_tool_impl"):
        return _decorated(inner)
    return enclosed.get("the_func")


def _with_tripwire(replaced: Callable[..., Any]) -> Callable[..., Any]:
    """A replaced check returns only whether it trips."""

    async def check(*args: Any) -> GuardrailFunctionOutput:
        trips = replaced(*args)
        return GuardrailFunctionOutput(None, await trips if inspect.isawaitable(trips) else trips)

    return check


ADAPTER = Own
