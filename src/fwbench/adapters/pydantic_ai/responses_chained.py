"""The Responses API, with the history kept on the server."""

from typing import Any

from fwbench.adapters.pydantic_ai.responses import Responses


class ResponsesChained(Responses):
    mechanism = 'The model is an `OpenAIResponsesModel` with `openai_previous_response_id="auto"`.'
    docs = ("pydantic_ai.models.openai.OpenAIResponsesModelSettings",)

    def model_settings(self) -> dict[str, Any]:
        return {**super().model_settings(), "openai_previous_response_id": "auto"}


ADAPTER = ResponsesChained
