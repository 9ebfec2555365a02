"""The run does not end at a gated call: `HumanInTheLoop` asks the approver, and the run goes on."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from fwbench.adapters.strands_agents import compat
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Decision, Mechanism, Pending


class InlineApproval(Reference):
    mechanism = "`HumanInTheLoop(ask=…)` asks the approver from inside the run."
    docs = (*Reference.docs, "strands.vended_interventions.hitl.HumanInTheLoop")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **super().lacks(),
            Mechanism.PAUSE: "`ask` answers inside the run, so no paused run is stored.",
        }

    def gate(self, gated: Sequence[str]) -> dict[str, Any]:
        return compat.gate(gated, ask=self.ask)

    async def ask(self, prompt: str, **_: Any) -> Any:
        """`async`, as in the documentation. A blocking `ask` would stall the loop, and so the turn's other calls."""
        call = Pending(None, *compat.shown_call(prompt))
        answer = await asyncio.to_thread(self.rig.approve, call.tool, call.args)
        return Decision(call, answer).to("y", "n")


ADAPTER = InlineApproval
