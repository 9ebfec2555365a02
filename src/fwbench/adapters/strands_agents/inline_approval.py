"""The run does not end at a gated call: `HumanInTheLoop` asks the approver, and the run goes on."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from fwbench.adapters.strands_agents import compat, gates
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Tool


class InlineApproval(Reference):
    mechanism = "`HumanInTheLoop(ask=…)` asks the approver from inside the run."
    docs = (*Reference.docs, "strands.vended_interventions.hitl.HumanInTheLoop")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **super().lacks(),
            Mechanism.PAUSE: "`ask` answers inside the run, so no paused run is stored.",
        }

    def gate(self, tools: Sequence[Tool]) -> list[Any]:
        return [self.human_in_the_loop(tools, ask=self.ask)]

    async def ask(self, prompt: str, **_: Any) -> Any:
        """`async`, as in the documentation. A blocking `ask` would stall the loop, and so the turn's other calls."""
        return gates.response(await asyncio.to_thread(self.rig.decide, *compat.shown_call(prompt)))


ADAPTER = InlineApproval
