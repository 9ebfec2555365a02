"""The Responses API with the history on the server."""

from fwbench.adapters.openai_agents.reference import Options
from fwbench.adapters.openai_agents.responses import Responses


class ResponsesChained(Responses):
    mechanism = (
        "The model is an `OpenAIResponsesModel`, run with `auto_previous_response_id=True`. A request names "
        "the previous response and carries only what is new."
    )
    docs = (*Responses.docs, "agents.Runner.run")

    def run_options(self) -> Options:
        return super().run_options() | {"auto_previous_response_id": True}


ADAPTER = ResponsesChained
