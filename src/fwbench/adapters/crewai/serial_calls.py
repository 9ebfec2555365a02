"""One call in each answer of the model."""

from typing import Any

from fwbench.adapters.crewai.reference import Reference


class SerialCalls(Reference):
    mechanism = "As `reference`, with `LLM(parallel_tool_calls=False)`, which CrewAI passes on to OpenAI."
    docs = (*Reference.docs, "crewai.BaseLLM.additional_params")

    def llm_options(self) -> dict[str, Any]:
        return {**super().llm_options(), "parallel_tool_calls": False}


ADAPTER = SerialCalls
