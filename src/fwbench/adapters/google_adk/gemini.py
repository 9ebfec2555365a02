"""The Gemini API, which is ADK's default."""

from typing import Any

import httpx
from google.adk.models import BaseLlm
from google.genai import Client, types

from fwbench.adapters.google_adk import compat
from fwbench.adapters.google_adk.reference import Reference


class Gemini(Reference):
    mechanism = "The reference, with ADK's `Gemini` model and an API key."
    docs = (*Reference.docs, "google.adk.models.Gemini")
    uses_litellm = False

    def model(self, **options: Any) -> BaseLlm:
        # httpx, as in an install of ADK alone: the client would otherwise pick up the aiohttp that LiteLLM brings.
        http = types.HttpOptions(
            base_url=self.rig.root_url, async_client_args={"transport": httpx.AsyncHTTPTransport()}
        )
        client = Client(vertexai=False, api_key=self.rig.api_key, http_options=http)
        return compat.gemini(self.rig.gemini_model, client)


ADAPTER = Gemini
