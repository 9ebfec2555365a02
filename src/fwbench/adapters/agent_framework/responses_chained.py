"""OpenAI's Responses API, with the history on the server: the framework's default."""

from collections.abc import Mapping
from typing import Any

from agent_framework.openai import OpenAIChatClient

from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker import Mechanism


class ResponsesChained(Reference):
    mechanism = (
        "The reference, with `OpenAIChatClient` as it comes: the session holds the id of the last response, "
        "and no history."
    )
    docs = (*Reference.docs, "agent_framework.openai.OpenAIChatClient")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        if cls.features.keys() & {"approval-middleware", "workflow"}:
            return super().lacks()
        reason = "The session holds no history in which an approval could be left."
        return {**super().lacks(), Mechanism.STORED_DECISION: reason}

    def chat_client(self) -> Any:
        return OpenAIChatClient(model=self.rig.model, api_key=self.rig.api_key, base_url=self.rig.model_url)


ADAPTER = ResponsesChained
