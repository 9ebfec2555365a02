"""`HumanInTheLoop` with the gated tools named, and every other tool allowed."""

from collections.abc import Mapping, Sequence
from typing import Any

from strands.vended_interventions.hitl import HumanInTheLoop

from fwbench.adapters._reasons import without
from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Tool
from fwbench.worker.features import Occasion


class Wildcard(Reference):
    mechanism = 'As `reference`, but the gate is `HumanInTheLoop(allowed_tools=["*", "!name"])`.'
    docs = (*Reference.docs, "strands.vended_interventions.hitl.HumanInTheLoop")
    proof = Occasion.APPROVAL

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **without(super().lacks(), Mechanism.GATE_SPELLING),
            Mechanism.STANDING_APPROVAL: "A tool that is named with `!` cannot be trusted.",
            Mechanism.APPROVAL_PREDICATE: "A `classifier` is never asked when `*` is allowed.",
        }

    def gate(self, tools: Sequence[Tool]) -> list[Any]:
        rig = self.rig

        class Reported(HumanInTheLoop):
            async def before_tool_call(self, event: Any, **kwargs: Any) -> Any:
                rig.in_force("wildcard")
                return await super().before_tool_call(event, **kwargs)

        return [
            Reported(allowed_tools=["*", *(f"!{rig.gate_name(each)}" for each in tools if each.approval)])
        ]


ADAPTER = Wildcard
