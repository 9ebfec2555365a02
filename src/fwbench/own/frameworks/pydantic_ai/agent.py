"""A user's own `Agent`, run and resumed as `reference` runs its own, or a graph from `GraphBuilder`.

- `context` is `deps`. For a graph, `input` holds the fields of `state` and `inputs`. A graph does not pause.
- `DeferredToolRequests` is allowed as an output even if the agent lacks it, and a finding says so.
- An `input()` in a `HandleDeferredToolCalls` goes to the approver. Name any other way of asking as
  `functions.approver`.
- Calls of an `ExternalToolset` are not tested, nor is the output function with which the bench ends its runs.
"""

import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from pydantic_ai import Agent, RunContext
from pydantic_ai.agent import AbstractAgent
from pydantic_graph.graph_builder import Graph

from fwbench.adapters.pydantic_ai import compat
from fwbench.own.frameworks.pydantic_ai import tools
from fwbench.own.inside import OwnAgent, importing, made_up, stubs
from fwbench.own.inside.replacing import Stub, replace_body
from fwbench.worker import Mechanism, Pending, run_async

with importing.optional("openai", "pydantic_ai.models.openai", "pydantic_ai.providers.openai"):
    from fwbench.adapters.pydantic_ai.reference import Reference

_UNDECLARED = (type(None), None, object, Any)


class Own(OwnAgent, Reference):
    mechanism = "Your agent. The bench stores its history whenever a run ends, and resumes with `DeferredToolResults`."
    agent_kind = "a `pydantic_ai.Agent` or a `pydantic_graph.Graph`"
    entry_points = ((Agent, "iter"), (AbstractAgent, "to_cli"), (Graph, "iter"))
    signs = tools.SIGNS

    @staticmethod
    def is_agent(found: object) -> bool:
        return isinstance(found, AbstractAgent | Graph)

    @property
    def _is_graph(self) -> bool:
        return isinstance(self.users_agent, Graph)

    @property
    def _inner(self) -> Any:
        """The agent under any wrappers."""
        agent = self.users_agent
        while hasattr(agent, "wrapped"):
            agent = agent.wrapped
        return agent

    def watch_tools(self) -> None:
        tools.watch(self.users_tools, self._as_its_effect)

    def context_type(self) -> Any:
        """`deps_type` is only for type checkers, so a tool's `RunContext[Deps]` may be all that tells."""
        declared = [self.users_agent.deps_type]
        for function in self.users_tools.bodies:
            hints = made_up.hints(function).values()
            declared += [typing.get_args(each)[0] for each in hints if typing.get_origin(each) is RunContext]
        return next((each for each in declared if each not in _UNDECLARED), None)

    def also_lacks(self) -> Mapping[Mechanism, str]:
        one_run = "A graph is run from its start to its end, and the bench knows of no store for it."
        stored = (Mechanism.PAUSE, Mechanism.FOLLOW_UP, Mechanism.STORE_WRITES)
        return dict.fromkeys(stored, one_run) if self._is_graph else {}

    def findings(self) -> Sequence[str]:
        if self.settings["functions"]["start"] or self._is_graph or self._can_pause():
            return ()
        leaves: list[Any] = []
        for toolset in self._inner.toolsets:
            toolset.apply(leaves.append)
        names = [name for leaf in leaves for name in getattr(leaf, "tools", ())]
        gated = [key for key, tool in self.settings["tools"].items() if tool["approval"]]
        lacking = (
            "Its `output_type` lacks `DeferredToolRequests`. The bench allows that in each run; unless your "
            "code does too, a call that needs approval raises `UserError`."
        )
        return [lacking] if any(key.endswith(name) for key in gated for name in names) else []

    def _can_pause(self) -> bool:
        handler = compat.capability("HandleDeferredToolCalls") or ()
        asks_inside = any(isinstance(each, handler) for each in self._inner._root_capability.capabilities)
        return asks_inside or self._inner._output_schema.allows_deferred_tools

    # Running

    def main_agent(self, *capabilities: Any) -> Agent:
        # As adding `DeferredToolRequests` to a run's `output_type` does, which is refused beside validators.
        self._inner._output_schema.allows_deferred_tools = True
        return self.users_agent

    @cached_property
    def _validated(self) -> list[tuple[Any, Mapping[str, Any]]]:
        """Each of `validated_args`, with the objects that it was made of."""
        seen: list[tuple[Any, Mapping[str, Any]]] = []

        def watched(arguments: Mapping[str, Any], real: Callable[[], Any]) -> Any:
            seen.append((dump := real(), *arguments.values()))
            return dump

        if dumping := getattr(sys.modules.get("pydantic_ai._deferred"), "jsonable_validated_args", None):
            replace_body(dumping, Stub(watched))
        return seen

    def go(self, *args: Any, **named: Any) -> Sequence[Pending]:
        self._validated.clear()
        if self._is_graph:
            return self._run_graph()
        return [self._as_its_effect(each) for each in super().go(*args, **named)]

    def _as_its_effect(self, waiting: Pending) -> Pending:
        """`validated_args` have the function's names and defaults, `bytes` in base64, and secrets masked."""
        place = next((n for n, (dump, _) in enumerate(self._validated) if dump == waiting.args), None)
        if place is None or not (tool := self.users_tools.tables.get(waiting.tool)):
            return waiting
        # A handler is shown the call before the application is, and the next call may look the same.
        self._validated.append(found := self._validated.pop(place))
        return replace(waiting, args=stubs.model_arguments(found[1], tool))

    def run_options(self, stored: bytes | None, approvals: Mapping[str, Any] | None) -> dict[str, Any]:
        options = super().run_options(stored, approvals) | {"deps": self._deps}
        return options if self.users_agent.model else options | {"model": self.model()}

    @property
    def _deps(self) -> Any:
        return self.users_context if self.settings["context"] or self.context_type() else None

    def _run_graph(self) -> Sequence[Pending]:
        graph, given = self.users_agent, self.users_input or {}
        state, inputs = (
            None if kind in _UNDECLARED else made_up.context(kind, given.get(key, {}))
            for key, kind in (("state", graph.state_type), ("inputs", graph.input_type))
        )
        inputs = self.app.task if graph.input_type is str else inputs
        run_async(graph.run(state=state, deps=self._deps, inputs=inputs))
        return ()


ADAPTER = Own
