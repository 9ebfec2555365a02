from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt


@tool
def refund_order(order: str, amount: float) -> str:
    """Refund an order."""
    raise SystemExit("the body ran")


model = ChatOpenAI(model="gpt-4o").bind_tools([refund_order])


def review(state: MessagesState) -> Command:
    calls = state["messages"][-1].tool_calls
    if interrupt(f"Run {[each['args'] for each in calls]}?")["action"] == "continue":
        return Command(goto="tools")
    refusals = [{"role": "tool", "content": "No.", "tool_call_id": each["id"]} for each in calls]
    return Command(goto="model", update={"messages": refusals})


builder = StateGraph(MessagesState)
builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node(review)
builder.add_node("tools", ToolNode([refund_order]))
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition, {"tools": "review", "__end__": "__end__"})
builder.add_edge("tools", "model")
with SqliteSaver.from_conn_string("threads.db") as saver:
    agent = builder.compile(checkpointer=saver)
    agent.invoke({"messages": ["Hello."]}, {"configurable": {"thread_id": "1"}})
