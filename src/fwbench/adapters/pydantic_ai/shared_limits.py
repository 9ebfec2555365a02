"""A sub-agent's run keeps its caller's limits. With the usage alone, it counts against the default ones."""

from typing import Any

from pydantic_ai import Agent, RunContext, UsageLimits

from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import SubAgent
from fwbench.worker.features import Occasion


class SharedLimits(Reference):
    mechanism = "A sub-agent runs with `usage_limits=ctx.usage_limits` as well as `usage=ctx.usage`."
    docs = ("pydantic_ai.tools.RunContext.usage_limits",)
    proof = Occasion.DELEGATION
    handed: UsageLimits | None = None

    def inherited(self, ctx: RunContext) -> dict[str, Any]:
        self.handed = ctx.usage_limits
        return {**super().inherited(ctx), "usage_limits": ctx.usage_limits}

    def sub_agent(self, sub: SubAgent, *capabilities: Any) -> Agent:
        async def read_back(ctx: RunContext) -> None:
            if ctx.usage_limits is self.handed:
                self.rig.in_force("shared-limits")

        return super().sub_agent(sub, compat.capability("Hooks")(before_run=read_back), *capabilities)


ADAPTER = SharedLimits
