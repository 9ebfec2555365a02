"""The Gemini API."""

from google.genai import Client
from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from fwbench.adapters.pydantic_ai.reference import Reference


class Gemini(Reference):
    mechanism = "The model is a `GoogleModel`."
    docs = ("pydantic_ai.models.google.GoogleModel",)

    def model(self) -> Model:
        client = Client(
            vertexai=False, api_key=self.rig.api_key, http_options={"base_url": self.rig.root_url}
        )
        return GoogleModel(self.rig.gemini_model, provider=GoogleProvider(client=client))


ADAPTER = Gemini
