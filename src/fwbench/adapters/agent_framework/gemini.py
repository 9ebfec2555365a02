"""The Gemini API."""

from collections.abc import Mapping
from typing import Any

from agent_framework_gemini import GeminiChatClient, _chat_client
from google import genai

from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker import Mechanism


class Gemini(Reference):
    mechanism = "The reference, with `GeminiChatClient`."
    docs = (*Reference.docs, "agent_framework_gemini.GeminiChatClient")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        if "allow_multiple_tool_calls" in getattr(_chat_client, "_OPTION_EXCLUDE_KEYS", ()):
            return super().lacks()
        reason = "`HandoffBuilder` sets `allow_multiple_tool_calls`, which the Gemini client cannot send."
        return {**super().lacks(), Mechanism.HANDOFFS: reason}

    def chat_client(self) -> Any:
        api = genai.Client(
            vertexai=False, api_key=self.rig.api_key, http_options={"base_url": self.rig.root_url}
        )
        return GeminiChatClient(model=self.rig.gemini_model, client=api)


ADAPTER = Gemini
