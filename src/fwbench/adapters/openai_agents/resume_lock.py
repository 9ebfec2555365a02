"""One resume of a run at a time. The SDK claims no state, and its guide leaves that to the application."""

import fcntl
from collections.abc import Mapping, Sequence

from fwbench.adapters.openai_agents.reference import Reference
from fwbench.worker import Decision, Mechanism, Pending
from fwbench.worker.features import Occasion


class ResumeLock(Reference):
    mechanism = "The application locks the stored `RunState` from loading it to storing the next."
    docs = (*Reference.docs, "agents.RunState")
    proof = Occasion.RESUME

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        how = "it locks the stored state, and a second resume then finds no interruption to decide"
        return {**super().unreached(), Mechanism.REDELIVERY: how}

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        with (self.state / "run.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.rig.in_force("resume-lock")
            return super().resume(decisions)


ADAPTER = ResumeLock
