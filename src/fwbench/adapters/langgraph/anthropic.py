"""Anthropic's Messages API."""

from typing import Any

from langchain_anthropic import ChatAnthropic
from langchain_core.language_models import BaseChatModel

from fwbench.adapters.langgraph.reference import Reference


class Anthropic(Reference):
    mechanism = "As `reference`, with `ChatAnthropic`."
    docs = (*Reference.docs, "langchain_anthropic.ChatAnthropic")

    def chat_model(self, **options: Any) -> BaseChatModel:
        return ChatAnthropic(
            model=self.rig.anthropic_model, base_url=self.rig.root_url, api_key=self.rig.api_key, **options
        )


ADAPTER = Anthropic
