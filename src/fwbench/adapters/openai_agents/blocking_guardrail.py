"""Input guardrails that finish before the model is asked. By default they run beside it."""

from typing import Any

from agents import Agent, InputGuardrail

from fwbench.adapters.openai_agents.reference import Reference
from fwbench.worker.features import Occasion


class BlockingGuardrail(Reference):
    mechanism = "The input guardrail has `run_in_parallel=False`."
    docs = (*Reference.docs, "agents.input_guardrail")
    proof = Occasion.MODEL

    def input_guardrail(self, **options: Any) -> InputGuardrail:
        return super().input_guardrail(run_in_parallel=False, **options)

    def build(self, **options: Any) -> Agent:
        if not any(each.run_in_parallel for each in options.get("input_guardrails", ())):
            self.rig.in_force("blocking-guardrail")
        return super().build(**options)


ADAPTER = BlockingGuardrail
