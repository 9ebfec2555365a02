"""How a setting that has no code of its own shows in the ledger."""

from collections.abc import Callable

from strands import Agent
from strands.hooks import BeforeModelCallEvent, BeforeToolCallEvent

from fwbench.worker import Rig


def prove(agent: Agent, rig: Rig, feature: str, holds: Callable[[], object]) -> Agent:
    """Report the feature if `holds` is true when this agent is about to call its model or a tool."""

    def look(event: object) -> None:
        if holds():
            rig.in_force(feature)

    for kind in (BeforeModelCallEvent, BeforeToolCallEvent):
        agent.hooks.add_callback(kind, look)
    return agent
