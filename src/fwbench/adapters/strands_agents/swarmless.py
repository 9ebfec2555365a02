"""The base of the features that are settings of an agent's own run or session, which a `Swarm` does not have."""

from collections.abc import Mapping

from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism


class Swarmless(Reference):
    """A hand-off is `as_tool(delegate=True)`: the other agent's answer ends the run."""

    swarms = False

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        if "responses-chained" in cls.features:
            reason = (
                "A `Swarm` does not take this setting, and a stateful model refuses `as_tool(delegate=True)`."
            )
            return {**super().lacks(), Mechanism.HANDOFFS: reason}
        if compat.DELEGATE:
            return super().lacks()
        reason = "A `Swarm` does not take this setting, and this release has no `as_tool(delegate=True)`."
        return {**super().lacks(), Mechanism.HANDOFFS: reason}
