"""First-use set-up, done once before the forks: a throwaway agent on canned answers."""

import asyncio
from importlib import import_module
from importlib.util import find_spec

from pydantic_ai import Agent, DeferredToolRequests, Tool
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.test import TestModel
from pydantic_ai.providers.openai import OpenAIProvider

from fwbench.adapters import _canned
from fwbench.adapters.pydantic_ai import compat
from fwbench.worker import Rig


def warm() -> None:
    asyncio.run(_rehearse())  # which joins the threads that the run used


def warm_temporal() -> None:
    """Build the schemas of the activities' payloads. In a workflow, a busy machine makes that look like a deadlock."""
    converter = "pydantic_ai.durable_exec.temporal._payload_converter"
    build = getattr(import_module(converter), "type_adapter", None) if find_spec(converter) else None
    if build is None:
        return
    capability = compat.durability("Temporal")
    agent = Agent(TestModel(), name="warm", capabilities=[capability()])
    for activity in capability.from_agent(agent).temporal_activities:
        definition = activity.__temporal_activity_definition
        for hint in (*(definition.arg_types or ()), definition.ret_type):
            build(hint)


async def _rehearse() -> None:
    async def echo(text: str) -> None: ...

    OpenAIProvider(**_canned.WHERE)
    async with _canned.client() as client:
        agent = Agent(
            OpenAIChatModel(Rig.model, provider=OpenAIProvider(openai_client=client)),
            tools=[Tool(echo, requires_approval=True)],
            output_type=[str, DeferredToolRequests],
        )
        compat.load(compat.dump(await agent.run("Hello.")))
        async with agent.run_stream("Hello.") as stream:
            await stream.get_output()
