"""Every kind of hook, only watching."""

from typing import Any

from crewai import Agent, Crew, hooks
from crewai.events import LLMCallCompletedEvent, ToolUsageFinishedEvent, crewai_event_bus

from fwbench.adapters.crewai import compat
from fwbench.adapters.crewai.reference import Reference
from fwbench.worker.features import Occasion


def _watch(seen: Any) -> None:
    pass


def _listen(source: Any, event: Any) -> None:
    pass


def _hand_back(value: Any) -> Any:
    return value


class Observers(Reference):
    mechanism = (
        "As `reference`, with a hook at every point, event listeners, and step, task and kickoff callbacks. "
        "All of them only watch."
    )
    docs = (*Reference.docs, "crewai.hooks", "crewai.events.crewai_event_bus")
    proof = Occasion.MODEL

    def register_hooks(self) -> None:
        @hooks.before_llm_call
        def report(context: hooks.LLMCallHookContext) -> None:
            self.rig.in_force("observers")

        for decorator in compat.every_hook():
            decorator(_watch)
        for event in (LLMCallCompletedEvent, ToolUsageFinishedEvent):
            crewai_event_bus.on(event)(_listen)
        super().register_hooks()

    def agent(self, **options: Any) -> Agent:
        return super().agent(**options, step_callback=_watch)

    def crew(self, **options: Any) -> Crew:
        return super().crew(
            **options,
            task_callback=_watch,
            before_kickoff_callbacks=[_hand_back],
            after_kickoff_callbacks=[_hand_back],
        )


ADAPTER = Observers
