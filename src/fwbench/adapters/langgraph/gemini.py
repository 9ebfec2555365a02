"""The Gemini API."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_google_genai import ChatGoogleGenerativeAI

from fwbench.adapters.langgraph.reference import Reference


class Gemini(Reference):
    mechanism = "As `reference`, with `ChatGoogleGenerativeAI`."
    docs = (*Reference.docs, "langchain_google_genai.ChatGoogleGenerativeAI")

    def chat_model(self, **options: Any) -> BaseChatModel:
        return ChatGoogleGenerativeAI(
            model=self.rig.gemini_model,
            base_url=self.rig.root_url,
            api_key=self.rig.api_key,
            vertexai=False,
            **options,
        )


ADAPTER = Gemini
