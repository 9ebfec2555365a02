"""Runs of a user's workflow. It is resumed in the process that paused it, or else from its latest checkpoint."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import agent_framework
from agent_framework import BaseAgent, Content, Executor, InMemoryCheckpointStorage, Message, Workflow

from fwbench.adapters.agent_framework.checkpoints import Checkpoints
from fwbench.own.frameworks.agent_framework import questions, values
from fwbench.own.inside.replacing import Stub, replace_body
from fwbench.worker import Decision, Mechanism, Pending, run_async

_STORES_ANSWERS = "create_checkpoint_if_enabled" in Workflow._send_responses_internal.__code__.co_names


class _Halt(Exception):
    pass


def workflow_of(agent: Any) -> Any:
    """None for an agent that is no workflow."""
    return getattr(agent, "_workflow", None) if isinstance(agent, BaseAgent) else agent


def keeps_approvals(agent: Any) -> bool:
    kind = getattr(agent_framework, "ToolApprovalMiddleware", ())
    return any(isinstance(each, kind) for each in getattr(agent, "middleware", None) or ())


class Workflows(Checkpoints):
    _adapter: Any

    def __init__(self, adapter: Any) -> None:
        self._adapter, self.workflow = adapter, workflow_of(adapter.users_agent)
        self.is_graph = isinstance(self.workflow, Workflow)
        self.storage = (self.workflow._runner_context if self.is_graph else self.workflow)._checkpoint_storage
        self._waiting: dict[str, Any] | None = None
        """The requests that have no answer, by id. None until this process has the run."""
        # Checkpoints are found by the workflow's name, which all its runs share, or which is random.
        if self.is_graph:
            self.workflow._runner._workflow_name = adapter.run_id
        else:
            self.workflow.name = adapter.run_id

    def forgets(self) -> str | None:
        if isinstance(self.storage, InMemoryCheckpointStorage):
            return "Its `checkpoint_storage` is in memory"
        return "It is built with no `checkpoint_storage`" if self.storage is None else None

    def lacks(self) -> Mapping[Mechanism, str]:
        lacks = {
            Mechanism.DOUBLED_ANSWERS: "A workflow takes its responses as a mapping by id.",
            Mechanism.SHARED_PROCESS: "A workflow holds one conversation, so it cannot begin a second.",
        }
        if list[Message] not in values.input_types(self.workflow):
            lacks[Mechanism.CLIENT_REQUESTS] = (
                "The workflow takes no list of messages, which could hold a call."
            )
        if values.input_schema(self.workflow):
            lacks[Mechanism.FOLLOW_UP] = "The workflow takes no message."
        if not self.is_graph:
            lacks[Mechanism.FOLLOW_UP] = "A second message to a `@workflow` function begins another run."
            lacks[Mechanism.STORED_DECISION] = (
                "A `@workflow` function's own steps decide what is stored of an answer."
            )
        elif not _STORES_ANSWERS:
            lacks[Mechanism.STORED_DECISION] = "The workflow stores no answer before it acts on it."
        executors = getattr(self.workflow, "executors", {}).values()
        if {keeps_approvals(each._agent) for each in executors if hasattr(each, "_agent")} != {True}:
            lacks[Mechanism.STANDING_APPROVAL] = "Not every agent has a `ToolApprovalMiddleware`."
        return lacks

    def start(self) -> Sequence[Pending]:
        self._waiting = {}
        return self.send(self._adapter.app.task)

    def send(self, messages: Any) -> Sequence[Pending]:
        """A hand-off takes the user's next message as the answer to its request."""
        if restore := self._restoring():
            self._go(**restore)
        for name, event in self._requests.items():
            if questions.wants_message(event):
                return self._go(responses={name: event.data.create_response(messages)})
        agent = self._adapter.users_agent
        if agent is not self.workflow and self.is_graph:  # its context providers come first
            run_async(self._adapter.invoke(agent, messages))
            return self._paused()
        if isinstance(messages, str):
            messages = values.start(self.workflow, self._adapter.users_input, messages)
        return self._go(message=messages)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        restore = self._restoring()
        responses = self._responses(decisions)
        return self._go(**restore, responses=responses or None) if restore or responses else self._shown()

    def forge(self) -> int:
        """Deliver the approvals to executors that run nothing, and so leave the checkpoint of that delivery."""

        def halt(*_: Any) -> None:
            raise _Halt

        restore = self._restoring()
        responses = self._responses([Decision(each, True) for each in self._shown()])
        replace_body(Executor.execute, Stub(halt))
        with suppress(_Halt):
            self._go(**restore, responses=responses)
        return len(responses) if self.latest().checkpoint_id != restore["checkpoint_id"] else 0

    def _all(self) -> Sequence[Any]:
        return () if self.storage is None else super()._all()

    @property
    def _requests(self) -> dict[str, Any]:
        return self._waiting or {}

    def _restoring(self) -> dict[str, Any]:
        if self._waiting is not None or not self._all():
            return {}
        latest = self.latest()
        self._waiting = dict(latest.pending_request_info_events)
        return {"checkpoint_id": latest.checkpoint_id}

    def _go(self, **how: Any) -> Sequence[Pending]:
        result = run_async(self._adapter.invoke(self.workflow, **how))
        if self.is_graph:
            return self._paused()
        self._waiting = {each.request_id: each for each in result.get_request_info_events()}
        return self._shown()

    def _paused(self) -> Sequence[Pending]:
        """A graph's result does not repeat the requests that an earlier run left open."""
        self._waiting = run_async(self.workflow._runner_context.get_pending_request_info_events())
        return self._shown()

    def _shown(self) -> Sequence[Pending]:
        """The agents' requests come first, so that another is not taken to be about their calls."""
        tools = self._adapter.users_tools
        agents = {name: each for name, each in self._requests.items() if isinstance(each.data, Content)}
        found = [
            replace(each, id={"request": name, "about": each.id})
            for name, event in (agents or self._requests).items()
            for each in questions.asked_in(event, self._asker(event), tools)
        ]
        return [each for each in found if each.tool] or found

    def _responses(self, decisions: Sequence[Decision]) -> Mapping[str, Any]:
        """Where one request is about several calls, a yes needs a yes for each."""
        responses = {}
        for each in sorted(decisions, key=lambda each: each.answer is not True):
            name, about = each.request.id["request"], each.request.id["about"]
            decision = replace(each, request=replace(each.request, id=about))
            if about is not None:
                responses[name] = questions.response(decision)
            elif event := self._requests.get(name):
                tools = self._adapter.users_tools
                responses[name] = questions.own_answer(event, self._asker(event), decision, tools)
            else:
                responses[name] = decision.answer
        return responses

    def _asker(self, event: Any) -> list[Any]:
        """The functions that read the answer."""
        if not self.is_graph:
            return [self.workflow._func]
        executor = self.workflow.executors.get(event.source_executor_id)
        return list(getattr(executor, "_response_handlers", {}).values())
