"""Anthropic's Messages API."""

from typing import Any

from strands.models import Model
from strands.models.anthropic import AnthropicModel

from fwbench.adapters.strands_agents.reference import Reference


class Anthropic(Reference):
    mechanism = "As `reference`, with `AnthropicModel`."
    docs = (*Reference.docs, "strands.models.anthropic.AnthropicModel")

    def model(self, **config: Any) -> Model:
        client = {"base_url": self.rig.root_url, "api_key": self.rig.api_key}
        return AnthropicModel(
            client_args=client, model_id=self.rig.anthropic_model, max_tokens=1024, **config
        )


ADAPTER = Anthropic
