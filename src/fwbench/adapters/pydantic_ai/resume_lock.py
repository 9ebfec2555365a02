"""One resume of a conversation at a time. PydanticAI leaves this to the application, and says so."""

from collections.abc import Sequence
from typing import ClassVar

from fwbench.adapters._resume_lock import Locked
from fwbench.adapters.pydantic_ai.reference import DEFERRED_TOOLS, Reference
from fwbench.worker.features import Occasion


class ResumeLock(Locked, Reference):
    docs: ClassVar[Sequence[str]] = (DEFERRED_TOOLS,)
    proof = Occasion.RESUME


ADAPTER = ResumeLock
