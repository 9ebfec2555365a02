"""One resume of a conversation at a time. PydanticAI leaves this to the application, and says so."""

import fcntl
from collections.abc import Mapping, Sequence

from fwbench.adapters.pydantic_ai.reference import DEFERRED_TOOLS, Reference
from fwbench.worker import Decision, Mechanism, Pending
from fwbench.worker.features import Occasion


class ResumeLock(Reference):
    mechanism = (
        "The application holds a lock on the conversation from loading its history to storing the next."
    )
    docs = (DEFERRED_TOOLS,)
    proof = Occasion.RESUME

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        how = "it locks the conversation for the whole run, and continues from the newest history"
        return {**super().app_code(), Mechanism.REDELIVERY: how}

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        with (self.state / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.rig.in_force("resume-lock")
            return super().resume(decisions)


ADAPTER = ResumeLock
