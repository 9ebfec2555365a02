"""First-use set-up, done once before the forks: a throwaway agent on canned answers."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from strands import Agent, tool
from strands.models.openai import OpenAIModel

from fwbench.adapters import _canned
from fwbench.adapters.strands_agents import compat


def warm() -> None:
    asyncio.run(_rehearse())  # which joins the threads that the run used


async def _rehearse() -> None:
    @tool
    def echo(text: str) -> str:
        """Repeat the text."""
        return text

    gate = []
    if compat.HUMAN_IN_THE_LOOP:
        from strands.vended_interventions.hitl import HumanInTheLoop

        gate.append(HumanInTheLoop())
    async with _canned.http_client() as canned:
        with TemporaryDirectory() as folder:
            agent = Agent(
                OpenAIModel(client_args={**_canned.WHERE, "http_client": canned}, model_id="warm"),
                tools=[echo],
                callback_handler=None,
                session_manager=compat.session_manager("warm", Path(folder)),
                **compat.attach(gate),
            )
            await agent.invoke_async("Go.")
