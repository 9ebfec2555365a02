"""Anthropic's Messages API."""

from typing import Any

from agent_framework.anthropic import AnthropicClient
from anthropic import AsyncAnthropic

from fwbench.adapters.agent_framework.reference import Reference


class Anthropic(Reference):
    mechanism = "The reference, with `AnthropicClient`."
    docs = (*Reference.docs, "agent_framework.anthropic.AnthropicClient")

    def chat_client(self) -> Any:
        """Older releases take a base URL only through the vendor's client."""
        api = AsyncAnthropic(api_key=self.rig.api_key, base_url=self.rig.root_url)
        return AnthropicClient(model=self.rig.anthropic_model, anthropic_client=api)


ADAPTER = Anthropic
