"""The idempotency key of a tool call. CrewAI gives a tool no call id, but a Flow's own step has one to hand over."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_running: ContextVar[tuple[str, str]] = ContextVar("running", default=("", ""))


@contextmanager
def running(tool: str, call_id: str) -> Iterator[None]:
    token = _running.set((tool, call_id))
    try:
        yield
    finally:
        _running.reset(token)


def key(tool: str) -> str | None:
    """None in a crew, also in one that a step runs as a tool."""
    name, call_id = _running.get()
    return call_id if name == tool else None
