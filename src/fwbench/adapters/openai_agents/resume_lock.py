"""One resume of a run at a time. The SDK claims no state, and its guide leaves that to the application."""

from collections.abc import Sequence
from typing import ClassVar

from fwbench.adapters._resume_lock import Locked
from fwbench.adapters.openai_agents.reference import Reference
from fwbench.worker.features import Occasion


class ResumeLock(Locked, Reference):
    docs: ClassVar[Sequence[str]] = (*Reference.docs, "agents.RunState")
    proof = Occasion.RESUME


ADAPTER = ResumeLock
