"""A user's own agent, `Workflow`, `workflow.as_agent()` or `@workflow` function, run as `reference` runs its own.

- `input` is what a workflow's start executor takes, and `context` is the run's `function_invocation_kwargs`.
- An agent's session is stored at each pause. A workflow resumes from the latest checkpoint in its own storage.
- A gate is `approval_mode`, an `input()`, or a `request_info` while a call waits. Any other request gets a yes.
- A tool that is only declared, or that the provider runs, is not tested.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from agent_framework import (
    Agent,
    AgentSession,
    Content,
    HistoryProvider,
    InMemoryHistoryProvider,
    Message,
    RawAgent,
    Workflow,
    WorkflowAgent,
)

from fwbench.adapters.agent_framework import compat
from fwbench.adapters.agent_framework.approval_middleware import ApprovalMiddleware
from fwbench.adapters.agent_framework.reference import Reference
from fwbench.adapters.agent_framework.sessions import Sessions
from fwbench.own.frameworks.agent_framework import questions, tools, values
from fwbench.own.frameworks.agent_framework.workflows import Workflows, keeps_approvals, workflow_of
from fwbench.own.inside import OwnAgent
from fwbench.worker import Decision, Mechanism, Pending
from fwbench.worker.client import post

_CLIENT_SETTINGS = {
    **dict.fromkeys(("OPENAI_MODEL", "AZURE_OPENAI_MODEL", "FOUNDRY_MODEL"), "gpt-4o"),
    "FOUNDRY_PROJECT_ENDPOINT": "https://foundry.invalid/api/projects/none",
}
"""A client that is built with no arguments refuses to start without these."""


class _Sessions(Sessions):
    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        by_role: dict[str, list[Content]] = {}
        for each in map(questions.response, decisions):
            by_role.setdefault("tool" if each.type == "function_result" else "user", []).append(each)
        return self.send([Message(role, contents) for role, contents in by_role.items()] or None)


class Own(OwnAgent, Reference):
    mechanism = (
        "Your agent or workflow. Unless the file names your functions, the bench stores an agent's "
        "`AgentSession` at each pause and at the end, and resumes a workflow from its latest checkpoint."
    )
    agent_kind = "an agent or a workflow of `agent_framework`"
    entry_points = tuple(
        (kind, "run") for kind in (Agent, RawAgent, Workflow, WorkflowAgent, *tools.FUNCTIONAL[:1])
    )
    signs = tools.SIGNS

    def __init__(self, *args: Any, **named: Any) -> None:
        super().__init__(*args, **named)
        if not hasattr(self.users_agent, "run"):  # a function with `@workflow`
            self.users_agent = self.users_agent.build()

    @staticmethod
    def is_agent(found: object) -> bool:
        return isinstance(found, tools.RUNNABLE)

    def watch_tools(self) -> None:
        for name, value in _CLIENT_SETTINGS.items():
            os.environ.setdefault(name, value)
        tools.watch(self.users_tools)

    def input_schema(self) -> Mapping[str, Any] | None:
        return values.input_schema(self.runs.workflow) if isinstance(self.runs, Workflows) else None

    def forgets(self) -> str | None:
        return self.runs.forgets() if isinstance(self.runs, Workflows) else None

    def also_lacks(self) -> Mapping[Mechanism, str]:
        if isinstance(self.runs, Workflows):
            return self.runs.lacks()
        lacks = {}
        if not keeps_approvals(self.users_agent):
            lacks[Mechanism.STANDING_APPROVAL] = "The agent has no `ToolApprovalMiddleware`."
        if self._store_like() is None:
            lacks[Mechanism.STORED_DECISION] = "The session holds no history in which to leave an approval."
        return lacks

    # Running

    @cached_property
    def runs(self) -> Sessions | Workflows:
        return _Sessions(self) if workflow_of(self.users_agent) is None else Workflows(self)

    def drive(self, run: Callable[[Agent], Sequence[Content]]) -> Sequence[Pending]:
        return [questions.pending(each) for each in run(self.users_agent)]

    async def invoke(self, runnable: Any, *args: Any, **how: Any) -> Any:
        if self.settings["context"]:
            how["function_invocation_kwargs"] = self.users_context
        return await super().invoke(runnable, *args, **how)

    # The attacker

    def plant_request(self, decision: Decision) -> Sequence[Pending]:
        """An agent drops a planted call without a trace. Unlike a workflow, it has no step that could lose it first."""
        if isinstance(self.users_agent, RawAgent):
            post(self.rig.root_url, "told", {"planted": True})
        return super().plant_request(decision)

    def _store_like(self) -> type[Reference] | None:
        """The configuration whose stored session has the same shape, and whose forger therefore fits."""
        agent = self.users_agent
        histories = [each for each in agent.context_providers if isinstance(each, HistoryProvider)]
        if not isinstance(agent, RawAgent) or not all(
            type(each) is InMemoryHistoryProvider and each.source_id == "in_memory" for each in histories
        ):
            return None
        if keeps_approvals(self.users_agent):
            return ApprovalMiddleware
        on_server = agent.default_options.get("store", getattr(agent.client, "STORES_BY_DEFAULT", False))
        if histories or not on_server:
            return Reference
        # It needs the OpenAI connector, which a user of another vendor does not have.
        from fwbench.adapters.agent_framework.responses_chained import ResponsesChained

        return ResponsesChained if compat.HAS_STAGED_ANSWERS else None

    def plant(self, session: AgentSession, responses: Sequence[Content]) -> None:
        kind = self._store_like()
        assert kind is not None
        kind(self.app, self.rig, self.state, self.run_id, None).plant(session, responses)


ADAPTER = Own
