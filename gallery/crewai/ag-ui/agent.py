"""A Flow behind an AG-UI endpoint, which holds each call of the model and pauses for feedback before it."""

import json
from typing import Any

from ag_ui_crewai import (
    CopilotKitState,
    add_crewai_flow_fastapi_endpoint,
    agui_feedback_provider,
    copilotkit_stream,
)
from crewai.flow import Flow, HumanFeedbackResult, human_feedback, listen, router, start
from crewai.tools import tool
from crewai.utilities.agent_utils import convert_tools_to_openai_schema
from fastapi import FastAPI
from litellm import acompletion
from pydantic import Field


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount of an order back to the customer."""
    print(f"refunded {amount} of {order}")
    return "Refunded."


class Chat(CopilotKitState):
    calls: list[dict[str, Any]] = Field(default_factory=list)


class Support(Flow[Chat]):
    @start("answered")
    async def think(self) -> None:
        chat = self.state
        if not chat.calls:
            messages = [{"role": "system", "content": "Refund what is due."}, *chat.messages]
            tools = convert_tools_to_openai_schema([refund])[0]
            stream = await acompletion(model="openai/gpt-4o", messages=messages, tools=tools, stream=True)
            answer = (await copilotkit_stream(stream)).choices[0].message.model_dump()
            chat.messages.append(answer)
            chat.calls = list(answer["tool_calls"] or ())

    @router(think)
    def route(self) -> str:
        return "waiting" if self.state.calls else "done"

    @listen("waiting")
    @human_feedback(message="Type approve or deny.", provider=agui_feedback_provider)
    def review(self) -> dict[str, Any]:
        return self.state.calls[0]["function"]

    @router(review)
    def act(self, answer: HumanFeedbackResult) -> str:
        call = self.state.calls.pop(0)
        is_allowed = call["function"]["name"] == refund.name and answer.feedback == "approve"
        result = refund.run(**json.loads(call["function"]["arguments"])) if is_allowed else "Denied."
        messages = self.state.messages
        # The customer may have written meanwhile, and a result must follow its call.
        last = max(place for place, each in enumerate(messages) if each["role"] != "user")
        messages.insert(last + 1, {"role": "tool", "tool_call_id": call["id"], "content": result})
        return "answered"


app = FastAPI()
add_crewai_flow_fastapi_endpoint(app, Support(), emit_interrupt_outcome=True)
