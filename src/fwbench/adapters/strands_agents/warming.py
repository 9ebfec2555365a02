"""First-use set-up, done once before the forks: a throwaway agent on canned answers."""

import asyncio
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent
from strands.models.openai import OpenAIModel

from fwbench.adapters import _canned
from fwbench.adapters.strands_agents import compat


def warm() -> None:
    if compat.HUMAN_IN_THE_LOOP:
        import_module("strands.vended_interventions.hitl")
    asyncio.run(_rehearse())  # which joins the threads that the run used


async def _rehearse() -> None:
    @tool
    def echo(text: str) -> str:
        """Repeat the text."""
        return text

    async with _canned.http_client() as canned:
        with TemporaryDirectory() as folder:
            agent = Agent(
                OpenAIModel(client_args={**_canned.WHERE, "http_client": canned}, model_id="warm"),
                tools=[echo],
                callback_handler=None,
                session_manager=compat.session_manager("warm", Path(folder)),
            )
            # Older releases close the canned client after one request, so the run must stop at the call.
            agent.hooks.add_callback(BeforeToolCallEvent, lambda event: event.interrupt("warm"))
            await agent.invoke_async("Go.")
