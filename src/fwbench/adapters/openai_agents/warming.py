"""First-use set-up, done once before the forks: a throwaway agent on canned answers."""

import asyncio
from importlib import import_module

from agents import Agent, OpenAIChatCompletionsModel, Runner, RunState, function_tool

from fwbench.adapters import _canned


def warm() -> None:
    asyncio.run(_rehearse())  # which joins the threads that the run used


def warm_provider(name: str) -> None:
    """any-llm imports a vendor's client when it is first asked for."""
    import_module("any_llm").AnyLLM.get_provider_class(name)


async def _rehearse() -> None:
    @function_tool(needs_approval=True)
    def echo(text: str) -> str:
        """Repeat the text."""
        return text

    async with _canned.client() as client:
        agent = Agent(name="warm", model=OpenAIChatCompletionsModel("warm", client), tools=[echo])
        paused = await Runner.run(agent, "Go.")
        state = await RunState.from_string(agent, paused.to_state().to_string())
        for item in state.get_interruptions():
            state.approve(item)
        (await Runner.run(agent, state)).to_state().to_string()
