"""First-use costs, paid once before the workers are forked. Nothing here emits an event or opens a socket."""

import importlib
from contextlib import suppress

from crewai import LLM, Agent
from crewai.events.types import agent_events

from fwbench.adapters import _canned
from fwbench.adapters.crewai import compat

_LAZY_MODULES = (
    "crewai.hooks.contexts",
    "crewai.llms.cache",
    "crewai.llms.providers.utils.common",
    "crewai.skills.tool",
)


def warm() -> None:
    for name in _LAZY_MODULES:
        with suppress(ImportError):  # not in every release
            importlib.import_module(name)
    _canned.warm_openai()
    llm = LLM(model="openai/gpt-4o", **_canned.WHERE)
    agent = Agent(role="unused", goal="unused", backstory="unused", llm=llm)
    agent.create_agent_executor()
    # Their schemas hold an agent's, and are built when the first one is made.
    for event in (agent_events.AgentExecutionStartedEvent, agent_events.AgentExecutionCompletedEvent):
        event.model_rebuild(raise_errors=False)
    compat.move_event_loop_to_forks()
