"""One call in each answer of the model."""

from typing import Any

from strands.models import Model

from fwbench.adapters.strands_agents.reference import Reference

_OPENAI = {"parallel_tool_calls": False}
_ANTHROPIC = {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}


class SerialCalls(Reference):
    mechanism = "As `reference`, with the provider's setting against parallel calls in the model's `params`."
    docs = (*Reference.docs, "strands.models.openai.OpenAIModel.OpenAIConfig")

    def model(self, **config: Any) -> Model:
        return super().model(params=_ANTHROPIC if "anthropic" in self.features else _OPENAI, **config)


ADAPTER = SerialCalls
