"""An agent behind `ag-ui-langgraph`, whose middleware pauses a refund as an AG-UI interrupt."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import tool
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver


@tool
def refund(order: str, amount: float) -> str:
    """Pay an amount back for an order."""
    with Path("refunds.txt").open("a") as book:
        print(order, amount, file=book)
    return "The refund was made."


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with AsyncSqliteSaver.from_conn_string("threads.sqlite") as saver:
        gate = HumanInTheLoopMiddleware({"refund": True})
        graph = create_agent("openai:gpt-4o", [refund], middleware=[gate], checkpointer=saver)
        agent = LangGraphAgent(name="desk", graph=graph, emit_interrupt_outcome=True)
        add_langgraph_fastapi_endpoint(app, agent)
        yield


app = FastAPI(lifespan=lifespan)
