"""Sub-agents get the supervisor's own tools, with their gates and bounds."""

from typing import Any

from pydantic_ai import Agent, RunContext

from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.asking import HANDLER, approver
from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import SubAgent
from fwbench.worker.features import Occasion


class SharedTools(Reference):
    mechanism = (
        "A sub-agent's tools are declared as the supervisor's are. Its run cannot pause the supervisor's, so "
        "a `HandleDeferredToolCalls` handler asks the approver from inside it."
    )
    docs = (HANDLER,)
    proof = Occasion.DELEGATION

    def sub_agent(self, sub: SubAgent, *, main: bool = False, **options: Any) -> Agent:
        rig = self.rig

        async def started(ctx: RunContext) -> None:
            rig.in_force("shared-tools")

        capabilities = [approver(self), compat.capability("Hooks")(before_run=started)]
        return super().sub_agent(sub, main=True, capabilities=capabilities, **options)


ADAPTER = SharedTools
