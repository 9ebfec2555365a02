"""The reference crew with a model that calls tools in ReAct text."""

from collections.abc import Mapping
from typing import Any

from crewai import LLM

from fwbench.adapters.crewai.reference import TEXT_MODE_LACKS, Reference
from fwbench.worker import Mechanism


class React(Reference):
    mechanism = (
        "As `reference`, with a model that has no function calling, so the agent reads actions from its text."
    )
    docs = (*Reference.docs, "crewai.LLM.supports_function_calling")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {**super().lacks(), **TEXT_MODE_LACKS}

    def provider(self) -> dict[str, Any]:
        # CrewAI goes by the model's name, and takes `o1` models to have no function calling.
        return {**super().provider(), "model": "openai/o1-mini"}

    def llm(self) -> LLM:
        llm = super().llm()
        if not llm.supports_function_calling():
            self.rig.in_force("react")
        return llm


ADAPTER = React
