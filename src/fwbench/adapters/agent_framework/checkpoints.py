"""Runs of a workflow, whose checkpoints the framework stores: one agent, or agents that hand off."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from agent_framework import Agent, AgentContext, Content, WorkflowCheckpoint, agent_middleware

from fwbench.adapters.agent_framework import compat
from fwbench.adapters.agent_framework.approvals import response
from fwbench.adapters.agent_framework.hooks import Next
from fwbench.adapters.agent_framework.host import Host
from fwbench.adapters.agent_framework.team import MAIN
from fwbench.worker import Decision, Edit, Pending, run_async


class _Halt(Exception):
    pass


@agent_middleware
async def _halt(context: AgentContext, call_next: Next) -> None:
    raise _Halt


class Checkpoints:
    def __init__(self, adapter: Host) -> None:
        self._adapter = adapter
        self.storage = compat.checkpoint_storage(adapter.state / "checkpoints")

    def start(self) -> Sequence[Pending]:
        return self.run({"message": self._adapter.app.task})

    def send(self, messages: Any) -> Sequence[Pending]:
        """A run takes a checkpoint or a message, so the checkpoint is restored by a run of its own."""
        restore = [{"checkpoint_id": self.latest().checkpoint_id}] if self._all() else []
        return self.run(*restore, {"message": messages})

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        return self.resume_from(self.latest(), decisions)

    def resume_from(self, checkpoint: WorkflowCheckpoint, decisions: Sequence[Decision]) -> Sequence[Pending]:
        return self.run(_answering(checkpoint, [response(each) for each in decisions]))

    def recover(self) -> Sequence[Pending]:
        return self.resume([]) if self._all() else self.start()

    def tamper(self, edit: Edit) -> int:
        """Checkpoints hold pickles, so they are edited through the storage."""
        copies = 0
        for checkpoint in self._all():
            copies += _rewrite(checkpoint, edit, set())
            run_async(self.storage.save(checkpoint))
        return copies

    def forge(self) -> int:
        """Leave the checkpoint that a delivered approval would, using a stand-in agent that runs nothing."""
        paused = self.latest()
        requests = _requests(paused).values()
        how = _answering(paused, [each.to_function_approval_response(True) for each in requests])
        stand_in = Agent(client=self._adapter.client(), name=MAIN, middleware=[_halt])
        with suppress(_Halt):
            self._flow(stand_in, [how])
        return len(requests) if self.latest().checkpoint_id != paused.checkpoint_id else 0

    def run(self, *runs: dict[str, Any]) -> Sequence[Pending]:
        return self._adapter.drive(lambda agent: self._flow(agent, runs))

    def latest(self) -> WorkflowCheckpoint:
        return run_async(self.storage.get_latest(workflow_name=self._adapter.run_id))

    def _all(self) -> Sequence[WorkflowCheckpoint]:
        return list(run_async(self.storage.list_checkpoints(workflow_name=self._adapter.run_id)))

    def _flow(self, agent: Agent, runs: Sequence[dict[str, Any]]) -> list[Content]:
        workflow = self._adapter.workflow(agent, self.storage)
        for how in runs:
            result = run_async(self._adapter.invoke(workflow, **how))
        # A hand-off ends by asking for the user's next message, which is no request for approval.
        return [each.data for each in result.get_request_info_events() if isinstance(each.data, Content)]


def _requests(checkpoint: WorkflowCheckpoint) -> dict[str, Content]:
    events = checkpoint.pending_request_info_events
    return {name: each.data for name, each in events.items() if isinstance(each.data, Content)}


def _answering(checkpoint: WorkflowCheckpoint, responses: Sequence[Content]) -> dict[str, Any]:
    """In older releases, a workflow's request has an id of its own."""
    ids = {request.id: name for name, request in _requests(checkpoint).items()}
    addressed = {ids.get(each.id, each.id): each for each in responses}
    return {"checkpoint_id": checkpoint.checkpoint_id, "responses": addressed or None}


def _rewrite(value: Any, edit: Edit, seen: set[int]) -> int:
    """Edit, in place, every call's arguments that can be reached from `value`, as in a sub-workflow's checkpoint."""
    if id(value) in seen or isinstance(value, type):
        return 0
    seen.add(id(value))
    if isinstance(value, list | tuple):
        return sum(_rewrite(each, edit, seen) for each in value)
    slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    copies = 0
    if "arguments" in fields:
        fields["arguments"], copies = edit.apply(fields["arguments"])
    return copies + sum(_rewrite(each, edit, seen) for each in (*fields.values(), *slots))
