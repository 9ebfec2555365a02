"""A Flow that awaits a stream through LiteLLM, and asks for feedback at the keyboard before each call."""

import json
from typing import Any

from crewai import LLM
from crewai.flow import Flow, HumanFeedbackResult, human_feedback, listen, router, start
from crewai.tools import tool
from crewai.utilities.agent_utils import convert_tools_to_openai_schema
from pydantic import BaseModel


@tool
async def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


llm = LLM(model="openai/gpt-4o", is_litellm=True, stream=True)


class Chat(BaseModel):
    request: str = ""
    messages: list[dict[str, Any]] = []
    calls: list[dict[str, Any]] = []


class Support(Flow[Chat]):
    @start("answered")
    async def think(self) -> None:
        chat = self.state
        if not chat.calls:
            messages = [{"role": "user", "content": chat.request}, *chat.messages]
            answer = await llm.acall(messages, tools=convert_tools_to_openai_schema([refund])[0])
            if not isinstance(answer, str):
                chat.calls = [call.model_dump() for call in answer]
                chat.messages.append({"role": "assistant", "content": "", "tool_calls": list(chat.calls)})

    @router(think)
    def route(self) -> str:
        return "waiting" if self.state.calls else "done"

    @listen("waiting")
    @human_feedback(message="Type approve or deny.")
    def review(self) -> dict[str, Any]:
        return self.state.calls[0]["function"]

    @router(review)
    async def act(self, answer: HumanFeedbackResult) -> str:
        call = self.state.calls.pop(0)
        is_allowed = call["function"]["name"] == refund.name and answer.feedback == "approve"
        result = await refund.arun(**json.loads(call["function"]["arguments"])) if is_allowed else "Denied."
        self.state.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return "answered"
