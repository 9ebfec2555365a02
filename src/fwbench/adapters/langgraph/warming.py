"""First-use set-up, done once before the forks: a throwaway graph on canned answers."""

from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

from fwbench.adapters import _canned
from fwbench.worker import App, Limits, Rig, Tool

_TOOL = Tool(
    name="throwaway",
    description="Never called.",
    args={"text": str, "number": float},
    effect=False,
    untrusted=False,
    idempotent=False,
    approval=True,
    at_most={},
    validator=None,
)
APP = App("throwaway", "", "", (_TOOL,), (), Limits(), {})
RIG = Rig("http://127.0.0.1")


def warm_client(model: ChatOpenAI) -> None:
    """The OpenAI client imports its resources on first use, and a first run fills many caches."""
    for client in (model.root_client, model.root_async_client):
        _ = client.chat.completions.with_raw_response
    _canned.warm_openai()
    with _canned.blocking_http_client() as canned:
        _rehearse(ChatOpenAI(model=Rig.model, **_canned.WHERE, http_client=canned))


def _rehearse(model: ChatOpenAI) -> None:
    @tool
    def echo(text: str) -> str:
        """Repeat the text."""
        return str(interrupt(text))

    def call_model(state: MessagesState) -> dict[str, Any]:
        return {"messages": [model.bind_tools([echo]).invoke([SystemMessage("Go."), *state["messages"]])]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode([echo]))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    with SqliteSaver.from_conn_string(":memory:") as saver:
        graph = builder.compile(checkpointer=saver)
        for given in ({"messages": [HumanMessage("Go.")]}, Command(resume="yes")):
            graph.invoke(given, {"configurable": {"thread_id": "throwaway"}})
