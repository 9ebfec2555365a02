"""A capability that has every hook of the installed release, and only watches."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from inspect import getmembers, iscoroutinefunction
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability

from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import Rig
from fwbench.worker.features import Occasion

_HOOKS = ("before_", "after_", "wrap_", "on_", "prepare_", "process_")


@dataclass
class Observer(AbstractCapability):
    rig: Rig

    async def wrap_run_event_stream(self, ctx: RunContext, *, stream: Any) -> AsyncIterator[Any]:
        async for event in stream:
            yield event


def _watching(hook: Callable[..., Any]) -> Callable[..., Any]:
    """The base class's hooks hand on what they are given."""

    async def watch(self: Observer, *args: Any, **kwargs: Any) -> Any:
        self.rig.in_force("observers")
        return await hook(self, *args, **kwargs)

    return watch


for _name, _hook in getmembers(AbstractCapability, iscoroutinefunction):
    if _name.startswith(_HOOKS):
        setattr(Observer, _name, _watching(_hook))


class Observers(Reference):
    mechanism = (
        "Every agent has a capability that overrides each hook and changes nothing. Watching the events "
        "makes PydanticAI stream the model's answers."
    )
    docs = ("pydantic_ai.capabilities.AbstractCapability",)
    proof = Occasion.MODEL

    def capabilities(self) -> list[Any]:
        return [Observer(self.rig), *super().capabilities()]


ADAPTER = Observers
