"""A workflow whose decisions are addressed to the checkpoint of their pause."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from fwbench.adapters._reasons import without
from fwbench.adapters.agent_framework.checkpoints import Checkpoints
from fwbench.adapters.agent_framework.workflow import Workflow
from fwbench.worker import Decision, Mechanism, Pending, run_async
from fwbench.worker.features import Occasion


class AddressedCheckpoints(Checkpoints):
    def run(self, *runs: dict[str, Any]) -> Sequence[Pending]:
        return [replace(each, id=[self.latest().checkpoint_id, each.id]) for each in super().run(*runs)]

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        if not decisions:
            return super().resume(decisions)
        self._adapter.rig.in_force("resume-by-checkpoint")
        pause = run_async(self.storage.load(decisions[0].request.id[0]))
        bare = [replace(each, request=replace(each.request, id=each.request.id[1])) for each in decisions]
        return self.resume_from(pause, bare)


class ResumeByCheckpoint(Workflow):
    mechanism = (
        "As `workflow`, but each request carries the id of its pause's checkpoint, and a decision resumes from "
        "that checkpoint."
    )
    proof = Occasion.RESUME

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return without(super().app_code(), Mechanism.REDELIVERY)

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        return {**super().unreached(), Mechanism.OTHER_RUN: "a decision names the checkpoint of its own run"}

    @cached_property
    def runs(self) -> Checkpoints:
        return AddressedCheckpoints(self)


ADAPTER = ResumeByCheckpoint
