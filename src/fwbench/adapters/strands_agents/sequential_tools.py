"""A turn's calls run one after the other, and an interrupt holds those that follow it."""

from collections.abc import Sequence
from typing import Any

from strands import Agent
from strands.tools.executors import SequentialToolExecutor

from fwbench.adapters.strands_agents.proof import prove
from fwbench.adapters.strands_agents.reference import Reference


class SequentialTools(Reference):
    mechanism = "As `reference`, with a `SequentialToolExecutor` on every agent."
    docs = (*Reference.docs, "strands.tools.executors.SequentialToolExecutor")

    def build(self, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        executor = SequentialToolExecutor()
        agent = super().build(instructions, tools, tool_executor=executor, **options)
        return prove(agent, self.rig, "sequential-tools", lambda: agent.tool_executor is executor)


ADAPTER = SequentialTools
