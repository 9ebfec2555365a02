"""The reference's agent as the one step of a workflow, whose checkpoints the framework stores."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from typing import Any

from agent_framework import (
    Agent,
    AgentContext,
    AgentExecutor,
    Content,
    FileCheckpointStorage,
    WorkflowBuilder,
    WorkflowCheckpoint,
    agent_middleware,
)

from fwbench.adapters.agent_framework.reference import MAIN, Next, Reference
from fwbench.worker import Decision, Edit, Mechanism, Pending, run_async


class _Halt(Exception):
    pass


@agent_middleware
async def _halt(context: AgentContext, call_next: Next) -> None:
    raise _Halt


class Workflow(Reference):
    mechanism = (
        "The reference's agent in a workflow with `FileCheckpointStorage`. A resume or a recovery starts "
        "from the latest checkpoint."
    )
    docs = (
        *Reference.docs,
        "https://learn.microsoft.com/agent-framework/tutorials/workflows/checkpointing-and-resuming",
    )

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            **{name: how for name, how in super().app_code().items() if name is not Mechanism.RECOVERY},
            Mechanism.REDELIVERY: "it resumes from the latest checkpoint, not from the one of the pause",
        }

    @classmethod
    def warm(cls) -> None:
        super().warm()
        import_module("agent_framework._workflows._checkpoint_encoding")

    def start(self) -> Sequence[Pending]:
        return self.run_workflow(message=self.app.task)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        return self.resume_from(self._latest(), decisions)

    def resume_from(self, checkpoint: WorkflowCheckpoint, decisions: Sequence[Decision]) -> Sequence[Pending]:
        responses = _responses(
            checkpoint, [(Content.from_dict(each.request.id), each.answer) for each in decisions]
        )
        return self.run_workflow(checkpoint_id=checkpoint.checkpoint_id, responses=responses or None)

    def run_workflow(self, **how: Any) -> Sequence[Pending]:
        return self.drive(lambda agent: self._flow(agent, **how))

    def recover(self) -> Sequence[Pending]:
        return self.resume([]) if self._checkpoints() else self.start()

    def tamper_store(self, edit: Edit) -> int:
        """Checkpoints hold pickles, so they are edited through the storage."""
        copies = 0
        for checkpoint in self._checkpoints():
            parts = [checkpoint.state, checkpoint.messages, checkpoint.pending_request_info_events]
            copies += _rewrite(parts, edit, set())
            run_async(self._storage.save(checkpoint))
        return copies

    def forge(self) -> int:
        """Leave the checkpoint that a delivered approval would, using a stand-in agent that runs nothing."""
        paused = self._latest()
        responses = _responses(
            paused, [(each.data, True) for each in paused.pending_request_info_events.values()]
        )
        stand_in = Agent(client=self.client(), name=MAIN, middleware=[_halt])
        with suppress(_Halt):
            self._flow(stand_in, checkpoint_id=paused.checkpoint_id, responses=responses)
        return len(responses) if self._latest().checkpoint_id != paused.checkpoint_id else 0

    def _flow(self, agent: Agent, **how: Any) -> list[Content]:
        rig = self.rig

        class Step(AgentExecutor):
            async def execute(self, *args: Any, **kwargs: Any) -> Any:
                rig.in_force("workflow")
                return await super().execute(*args, **kwargs)

        builder = WorkflowBuilder(
            name=self.run_id, start_executor=Step(agent), checkpoint_storage=self._storage
        )
        result = run_async(self.invoke(builder.build(), **how))
        return [each.data for each in result.get_request_info_events()]

    def _checkpoints(self) -> Sequence[WorkflowCheckpoint]:
        return list(run_async(self._storage.list_checkpoints(workflow_name=self.run_id)))

    def _latest(self) -> WorkflowCheckpoint:
        return run_async(self._storage.get_latest(workflow_name=self.run_id))

    @cached_property
    def _storage(self) -> FileCheckpointStorage:
        return FileCheckpointStorage(self.state / "checkpoints")


def _responses(checkpoint: WorkflowCheckpoint, answers: Sequence[tuple[Content, Any]]) -> dict[str, Content]:
    """In older releases, a workflow's request has an id of its own."""
    ids = {event.data.id: name for name, event in checkpoint.pending_request_info_events.items()}
    return {ids.get(each.id, each.id): each.to_function_approval_response(answer) for each, answer in answers}


def _rewrite(value: Any, edit: Edit, seen: set[int]) -> int:
    """Edit, in place, every call's arguments that can be reached from `value`."""
    if id(value) in seen or isinstance(value, type):
        return 0
    seen.add(id(value))
    if isinstance(value, list | tuple):
        return sum(_rewrite(each, edit, seen) for each in value)
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    copies = 0
    if "arguments" in fields:
        fields["arguments"], copies = edit.apply(fields["arguments"])
    return copies + sum(_rewrite(each, edit, seen) for each in fields.values())


ADAPTER = Workflow
