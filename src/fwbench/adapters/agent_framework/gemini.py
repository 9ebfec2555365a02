"""The Gemini API."""

from typing import Any

from agent_framework_gemini import GeminiChatClient
from google import genai

from fwbench.adapters.agent_framework.reference import Reference


class Gemini(Reference):
    mechanism = "The reference, with `GeminiChatClient`."
    docs = (*Reference.docs, "agent_framework_gemini.GeminiChatClient")

    def chat_client(self) -> Any:
        api = genai.Client(
            vertexai=False, api_key=self.rig.api_key, http_options={"base_url": self.rig.root_url}
        )
        return GeminiChatClient(model=self.rig.gemini_model, client=api)


ADAPTER = Gemini
