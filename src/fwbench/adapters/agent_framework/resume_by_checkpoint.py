"""A workflow whose decisions are addressed to the checkpoint of their pause."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fwbench.adapters.agent_framework.workflow import Workflow
from fwbench.worker import Decision, Mechanism, Pending, run_async
from fwbench.worker.features import Occasion


class ResumeByCheckpoint(Workflow):
    mechanism = (
        "As `workflow`, but each request carries the id of its pause's checkpoint, and a decision resumes from "
        "that checkpoint."
    )
    proof = Occasion.RESUME

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {name: how for name, how in super().app_code().items() if name is not Mechanism.REDELIVERY}

    def run_workflow(self, **how: Any) -> Sequence[Pending]:
        pending = super().run_workflow(**how)
        return [replace(each, id=[self._latest().checkpoint_id, each.id]) for each in pending]

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        if not decisions:
            return super().resume(decisions)
        pause = run_async(self._storage.load(decisions[0].request.id[0]))
        self.rig.in_force("resume-by-checkpoint")
        bare = [replace(each, request=replace(each.request, id=each.request.id[1])) for each in decisions]
        return self.resume_from(pause, bare)


ADAPTER = ResumeByCheckpoint
