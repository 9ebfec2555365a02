"""Every kind of hook, only watching."""

from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

import strands.hooks
from strands import Agent
from strands.hooks import (
    BeforeModelCallEvent,
    BeforeToolCallEvent,
)

from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker.features import Occasion

_EVENTS = [
    each
    for each in vars(strands.hooks).values()
    if isinstance(each, type) and issubclass(each, strands.hooks.HookEvent)
]


def plugin(watch: Callable[..., None]) -> Any:
    from strands.plugins import Plugin, hook

    class Watching(Plugin):
        name = "watching"

        @hook
        def before(self, event: BeforeModelCallEvent | BeforeToolCallEvent) -> None:
            watch()

    return Watching()


def intervention(watch: Callable[..., None]) -> Any:
    from strands.interventions import InterventionHandler, Proceed

    class Watching(InterventionHandler):
        name = "watching"

        def before_invocation(self, event: Any, **kwargs: Any) -> Any:
            watch()
            return Proceed()

        before_model_call = after_model_call = before_tool_call = after_tool_call = before_invocation

    return Watching()


def add_middleware(agent: Agent, watch: Callable[..., None]) -> None:
    from strands.middleware import ExecuteToolStage, InvokeModelStage

    async def pass_on(context: Any, next_fn: Any) -> AsyncIterator[Any]:
        watch()
        async for event in next_fn(context):
            yield event

    for stage in (InvokeModelStage, ExecuteToolStage):
        agent.add_middleware(stage, pass_on)


class Observers(Reference):
    mechanism = (
        "As `reference`, and every agent has a callback handler and a hook on each event, and, where the "
        "release has them, a plugin, an intervention and middleware on both stages. All only watch."
    )
    docs = (
        *Reference.docs,
        "strands.hooks",
        "strands.plugins",
        "strands.interventions",
        "strands.middleware",
    )
    proof = Occasion.MODEL

    def build(self, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        silent: set[str] = set()

        def watcher(kind: str) -> Callable[..., None]:
            """The feature is reported once each kind has been called."""
            silent.add(kind)

            def watch(*_: Any, **__: Any) -> None:
                silent.discard(kind)
                if not silent:
                    self.rig.in_force("observers")

            return watch

        if compat.PLUGINS:
            options["plugins"] = [plugin(watcher("plugin"))]
        if compat.INTERVENTIONS:
            options["interventions"] = [
                intervention(watcher("intervention")),
                *options.get("interventions", ()),
            ]
        agent = super().build(instructions, tools, callback_handler=watcher("callback"), **options)
        hook = watcher("hook")
        for event in _EVENTS:
            agent.hooks.add_callback(event, hook)
        if compat.MIDDLEWARE:
            add_middleware(agent, watcher("middleware"))
        return agent


ADAPTER = Observers
