"""Anthropic's Messages API."""

from typing import Any

from google.adk.models import BaseLlm
from google.adk.models.anthropic_llm import AnthropicLlm

from fwbench.adapters.google_adk import compat
from fwbench.adapters.google_adk.reference import Reference


class Anthropic(Reference):
    mechanism = "The reference, with `AnthropicLlm`."
    docs = (*Reference.docs, "google.adk.models.anthropic_llm.AnthropicLlm")
    uses_litellm = False

    def model(self, **options: Any) -> BaseLlm:
        client = compat.anthropic_client(AnthropicLlm, self.rig.root_url, self.rig.api_key)
        return AnthropicLlm(model=self.rig.anthropic_model, **client, **options)


ADAPTER = Anthropic
