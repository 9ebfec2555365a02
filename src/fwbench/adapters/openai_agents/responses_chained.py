"""The Responses API with the history on the server."""

from typing import Any

from fwbench.adapters.openai_agents.responses import Responses
from fwbench.adapters.openai_agents.tools import Options


class ResponsesChained(Responses):
    mechanism = (
        "The model is an `OpenAIResponsesModel`, run with `auto_previous_response_id=True`. A request names "
        "the previous response and carries only what is new."
    )
    docs = (*Responses.docs, "agents.Runner.run")

    def run_options(self) -> Options:
        return super().run_options() | {"auto_previous_response_id": True}

    def conversation(self, result: Any) -> Options:
        return {"items": [], "options": {"previous_response_id": result.last_response_id}}


ADAPTER = ResponsesChained
